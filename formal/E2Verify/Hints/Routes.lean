import E2Verify.Check
import E2Verify.Hints.Pieces
import E2Verify.Hints.Shapes

/-!
# Hints about the routes

These follow the plan that the search saved. They depend only on the claim, the plan and the number
of parts, and never on time or on threads, so that all parts of a claim use the same hints.
-/

/-- The free cells in a cycle, and a weight for each. The limit rises in step with the weight. -/
structure Plan where
  order : Array Nat
  weights : Array Nat

/-- Scans along the region's longer side, with equal weights. -/
def Plan.scan (P : Problem) : Plan :=
  let cells := P.freeCells
  let extent (coordinate : Nat → Nat) := (cells.map coordinate).eraseDups.length
  let wide := extent (· % P.width) > extent (· / P.width)
  let order := if wide then cells.mergeSort (· % P.width ≤ · % P.width) else cells
  { order := order.toArray, weights := .replicate cells.length 1 }

/-- What all routes of a claim share. Positions are those of the plan's order. -/
structure Survey where
  problem : Problem
  budget : Nat
  /-- The free cells by position, and then their frozen neighbours. -/
  cells : Array Nat
  freeCount : Nat
  position : Std.HashMap Nat Nat
  /-- How many of the `budget + 1` arcs begin at or before each position. -/
  arcsBegun : Array Nat
  /-- The seams of each position, each with its own side and the facing one. -/
  seams : Array (List (Seam × Side × Nat × Side))
  code : Nat → UInt8
  groups : List Group
  candidates : Array Candidates

def Survey.of (claim : Claim) (plan : Plan) : Survey :=
  let P := claim.problem
  let (pool, seams, budget, total) := (P.pool, P.seams, claim.budget, plan.weights.sum)
  let digits := chooseDigits P pool
  let code (colour : Nat) := digits.getD colour 0
  let groups := chooseGroups P pool code
  let neighbours := (seams.flatMap fun seam => [seam.1.1, seam.2.1]).filter (P.cell · ≠ .free)
  let cells := plan.order ++ neighbours.eraseDups
  { problem := P, budget, cells, code, groups
    freeCount := plan.order.size
    position := .ofList cells.toList.zipIdx
    arcsBegun := (Array.range plan.order.size).map fun i =>
      ((budget + 1) * (plan.weights.extract 0 (i + 1)).sum + total - 1) / total
    seams := plan.order.map fun c => seams.filterMap fun seam =>
      if seam.1.1 = c then some (seam, seam.1.2, seam.2)
      else if seam.2.1 = c then some (seam, seam.2.2, seam.1) else none
    candidates := plan.order.map (candidatesAt P code groups) }

/-- Address 1 always holds 0, and the looks follow it. -/
def addressOf (position : Nat) : UInt32 := (2 * position + 3).toUInt32

/-- It compares two bytes that are always 0. -/
def idleTest : Test := { wire := ⟨1, 32⟩, shift := 32, seam := none, level := 0, late := false }

namespace Survey
variable (survey : Survey)

def arcAt (position : Nat) : Nat :=
  (survey.arcsBegun[position]! + survey.budget) % (survey.budget + 1)

/-- A seam is charged to the free cell from which the other lies at most half the cycle ahead. -/
def arc (seam : Seam) : Nat :=
  let (a, b, n) := (survey.position[seam.1.1]!, survey.position[seam.2.1]!, survey.freeCount)
  survey.arcAt <|
    if n ≤ a then b else if n ≤ b then a else if 2 * ((b + n - a) % n) ≤ n then a else b

/-- The seam between a side at one position and the side that faces it from an earlier one. -/
def dimension (position : Nat) (own : Side) (earlier : Nat) (facing : Side) : Dimension :=
  let digits := survey.candidates[earlier]!.digits[facing]!
  let both := digits ++ survey.candidates[position]!.digits[own]!
  let lowest := both.min?.getD 0
  { axis := ⟨⟨addressOf earlier, shiftOf facing⟩, digits⟩, lowest
    span := (both.max?.getD 0 - lowest).toNat + 1 }

/-- A seam from a step's cell back to a free cell. -/
structure Link where
  test : Test
  side : Side
  /-- How many steps back that cell was filled. -/
  distance : Nat
  dimension : Dimension

def drafts (start : Nat) : List Draft := Id.run do
  let n := survey.freeCount
  let first := (survey.arcsBegun.findIdx? (start < ·)).getD 0
  let depthOf (position : Nat) := (position + n - first) % n
  let level := levelOf survey.budget start
  let mut drafts : Array Draft := #[]
  let mut limit := 0
  for depth in [0:n] do
    let position := (first + depth) % n
    let seen := survey.seams[position]!.filter fun (_, _, other, _) =>
      n ≤ survey.position[other]! || depthOf survey.position[other]! < depth
    let before := limit
    let arcs := survey.arcAt position :: seen.map (survey.arc ·.1)
    limit := (arcs.map level).foldl max limit
    let mut frozen : List Test := []
    let mut links : List Link := []
    for (seam, side, other, facing) in seen do
      let earlier := survey.position[other]!
      let test : Test := {
        wire := ⟨addressOf earlier, shiftOf facing⟩, shift := shiftOf side, seam
        level := level (survey.arc seam), late := level (survey.arc seam) < limit }
      if n ≤ earlier then
        frozen := test :: frozen
      else
        let dimension := survey.dimension position side earlier facing
        links := { test, side, distance := depth - depthOf earlier, dimension } :: links
    -- The two shortest links are tested by masks. The shortest is `y`, whose entries lie closest.
    let sorted := links.mergeSort (·.distance ≤ ·.distance)
    let (y, x) := (sorted[0]?, sorted[1]?)
    let candidates := survey.candidates[position]!
    let blocks := candidates.blocks.map fun (block, byDigit) =>
      let masks (link : Option Link) := (link.bind (byDigit[·.side]?)).getD block.matchX
      { block with matchX := masks x, matchY := masks y }
    -- A link back across the start is met so late that indexing it does not pay.
    let indexed (link : Option Link) := (link.filter (2 * ·.distance ≤ n)).map (·.dimension)
    let step : Step := {
      cell := survey.cells[position]!, address := addressOf position,
      gain := (limit - before).toUInt64
      blocks, x := x.elim idleTest (·.test), y := y.elim idleTest (·.test)
      frozen, far := (sorted.drop 2).map (·.test), shape := {} }
    drafts := drafts.push { step, candidates := candidates.count, x := indexed x, y := indexed y }
  return drafts.toList

/-- The memory before any step: all pieces unused, and the looks of the frozen neighbours. -/
def memory : Words := Id.run do
  let mut memory := Words.zeros (addressOf survey.cells.size).toNat
  for group in survey.groups do
    memory := memory.set group.address (maskOf (·.val < group.pieces.size))
  for (c, position) in survey.cells.zipIdx do
    if let .frozen p := survey.problem.cell c then
      memory := memory.set (addressOf position) (lookOf survey.problem survey.code p)
  return memory

def route (start size : Nat) : Route :=
  let slots := survey.groups.flatMap fun group =>
    group.pieces.toList.zipIdx.map fun (piece, i) => (piece, group.address, Fin.ofNat 64 i)
  let slotOf := Std.HashMap.ofList slots
  let pieceAt := Std.HashMap.ofList (slots.map Prod.swap)
  { steps := chooseShapes size (survey.drafts start), memory := survey.memory, code := survey.code
    slotOf := (slotOf[·]!), pieceAt := (pieceAt[·]!)
    cellAt := fun address => survey.cells.getD (address.toNat / 2 - 1) 0
    copies := fun address => (survey.groups.find? (·.address = address)).elim 0 (·.copies) }

end Survey

/-! ## Choosing the size of the tables -/

def tableSizes : List Nat := [2 ^ 10, 2 ^ 15, 2 ^ 19, 2 ^ 23, 2 ^ 25]

/-- Larger tables are built if the search would visit a node for so many turns of their loops.
A node costs only about four turns, but a sample often misses the units with the most nodes. -/
def turnsPerNode : Nat := 16

/-- A sample has one unit in so many. -/
def sampleStride : Nat := 7

/-- Whether a sample of the units says that searching them all takes at most so many nodes. Finding
a filling ends the search, and so counts as cheap. -/
def seemsWithin (nodes : Nat) (units : List Node) : Bool := Id.run do
  let mut fuel := (nodes / sampleStride + 2).toUInt64
  for (unit, number) in units.zipIdx do
    if number % sampleStride = 0 then
      fuel := unit.run fuel
      if fuel ≤ 1 then break
  return fuel ≠ 1

def chooseHints (claim : Claim) (plan : Plan) (parts : Nat) : Hints :=
  let survey := Survey.of claim plan
  let drafts := survey.drafts 0
  let work (size : Nat) := tableWork (chooseShapes size drafts)
  -- A size is worth trying only if its tables are clearly larger than those of the size before.
  let sizes := tableSizes.foldl (init := []) fun kept size =>
    if kept.getLast?.all (2 * work · ≤ work size) then kept ++ [size] else kept
  { shortage := findShortage claim.problem claim.problem.pool
    arc := survey.arc
    route := survey.route
    sizes := sizes.dropLast
    lastSize := sizes.getLastD 0
    enough := fun size => seemsWithin ((sizes.find? (size < ·)).elim 0 work / turnsPerNode)
    -- Units are very uneven, so a search that deserves large tables also needs many of them.
    units := fun size =>
      min (2 ^ 16) (max (16 * parts) (if size < 2 ^ 19 then 2048 else size / 128)) }
