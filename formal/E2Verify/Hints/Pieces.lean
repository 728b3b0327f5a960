import E2Verify.Validation

/-!
# Hints about the pieces

Nothing in `Hints/` is trusted. A mistake here can make the checker slow, or make it reject a true
claim, but it cannot make it confirm a false one.
-/

def sides : List Side := List.finRange 4

def turnsOf (piece : Nat) : List Placement := (List.finRange 4).map (⟨piece, ·⟩)

/-- A group has one bit less than a word, so that Lean keeps its words out of the heap. -/
def groupSize : Nat := 63

/-- Gives the frame's colours the first digits and the pool's other colours the next. Then the
digits that one seam can show lie close together, which keeps the tables small. -/
def chooseDigits (P : Problem) (pool : List Nat) : Array UInt8 :=
  let shown (besideRim : Bool) : List Nat := pool.flatMap fun piece =>
    let colour := P.colour ⟨piece, 0⟩
    sides.filterMap fun side =>
      if besideRim = (colour (side + 1) == 0 || colour (side - 1) == 0) then colour side else none
  let order := ([0] ++ shown true ++ shown false ++ List.range 256).eraseDups
  (Array.range 256).map fun colour => (order.idxOf colour).toUInt8

structure Group where
  address : UInt32
  pieces : Array Nat
  copies : UInt64

def maskOf (property : Fin 64 → Bool) : UInt64 :=
  (List.finRange 64).foldl (fun mask i => if property i then mask ||| onlyBit i else mask) 0

/-- Border pieces and inner pieces go in different groups, since no cell takes both. Copies of a
piece lie side by side. A piece that a rule names is nobody's copy. -/
def chooseGroups (P : Problem) (pool : List Nat) (code : Nat → UInt8) : List Group := Id.run do
  let named := (P.pins ++ P.bans).map (·.placement.piece)
  let kind (piece : Nat) : Nat :=
    if piece ∈ named then 2 ^ 32 + piece
    else ((turnsOf piece).map (lookOf P code · |>.toNat)).min?.getD 0
  let (border, inner) := pool.partition fun piece => sides.any (P.colour ⟨piece, 0⟩ · == 0)
  let mut groups : Array Group := #[]
  for pieces in [border, inner] do
    let sorted := ((pieces.map fun piece => (kind piece, piece)).mergeSort (·.1 ≤ ·.1)).toArray
    for first in [0 : sorted.size : groupSize] do
      let (kinds, pieces) := (sorted.extract first (first + groupSize)).unzip
      let copies := maskOf fun i =>
        0 < i.val && i.val < kinds.size && kinds[i.val]! == kinds[i.val - 1]!
      groups := groups.push { address := (2 * groups.size + 2).toUInt32, pieces, copies }
  return groups.toList

/-- The candidates of one cell. They are the same from every start. -/
structure Candidates where
  /-- Each block, with its candidates by digit for each of the four sides. -/
  blocks : List (Block × Array Words)
  /-- The digits that each side can show. -/
  digits : Array (List UInt32)
  count : Nat
deriving Inhabited

/-- A group's first block has the first look of each piece that fits, its second the second, and so
on. An edge cell thus needs one block for a group, and an inner cell four. -/
def candidatesAt (P : Problem) (code : Nat → UInt8) (groups : List Group) (c : Nat) :
    Candidates := Id.run do
  let mut blocks : Array (Block × Array Words) := #[]
  let mut allLooks : List UInt64 := []
  for group in groups do
    let fitting := group.pieces.map fun piece =>
      (((turnsOf piece).filter (P.Fits c ·)).map (lookOf P code)).eraseDups.mergeSort
    for rank in [0:4] do
      let lookAt (i : Nat) : Option UInt64 := (fitting.getD i [])[rank]?
      let present := maskOf (lookAt · |>.isSome)
      if present = 0 then break
      let looks : Words := ⟨(Array.range 64).map fun i => ((lookAt i).getD 0).toNat⟩
      let byDigit (side : Side) := (bitsOf present).foldl (init := Words.zeros 0) fun masks i =>
        masks.add (digit (looks.get i.val.toUInt32) (shiftOf side)) (onlyBit i)
      -- These masks suit a test that cannot fail. A route replaces them where it has a real one.
      let everything : Words := ⟨#[present.toNat]⟩
      let block : Block := {
        group := group.address, present, copies := group.copies, looks
        matchX := everything, matchY := everything, column := blocks.size.toUInt32 }
      blocks := blocks.push (block, (sides.map byDigit).toArray)
      allLooks := (List.range 64).filterMap lookAt ++ allLooks
  let digits := sides.map fun side => (allLooks.map (digit · (shiftOf side))).eraseDups.mergeSort
  return { blocks := blocks.toList, digits := digits.toArray, count := allLooks.length }

/-! ## Looking for a shortage of pieces -/

structure Matching where
  /-- The cell that each piece is given to. -/
  owner : Std.HashMap Nat Nat := {}
  /-- The pieces that the current attempt has tried. -/
  tried : Std.HashSet Nat := {}

/-- Gives the cell a piece, by moving up to `depth` other cells to other pieces. -/
def augment (fitting : Nat → List Nat) : (depth cell : Nat) → StateM Matching Bool
  | 0, _ => return false
  | depth + 1, cell => do
    let give (piece : Nat) : StateM Matching Unit :=
      modify fun matching => { matching with owner := matching.owner.insert piece cell }
    let owner := (← get).owner
    if let some piece := (fitting cell).find? (!owner.contains ·) then
      give piece
      return true
    for piece in fitting cell do
      unless (← get).tried.contains piece do
        modify fun matching => { matching with tried := matching.tried.insert piece }
        if ← augment fitting depth (← get).owner[piece]! then
          give piece
          return true
    return false

/-- If some cell can be given no piece, then the pieces tried for it are too few for it and for
their owners. -/
def findShortage (P : Problem) (pool : List Nat) : Option Shortage := Id.run do
  let cells := P.freeCells
  let fitting := Std.HashMap.ofList <| cells.map fun c =>
    (c, pool.filter fun piece => (turnsOf piece).any (P.Fits c ·))
  let mut matching : Matching := {}
  for cell in cells do
    let (served, after) :=
      (augment (fitting[·]!) cells.length cell).run { matching with tried := {} }
    matching := after
    unless served do
      let pieces := after.tried.toList
      return some { cells := cell :: pieces.map (after.owner[·]!), pieces }
  return none
