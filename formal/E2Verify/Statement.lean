/-!
# What e2verify claims

This file is all that a sceptic must read. It imports nothing, and it ends with `Claim.Holds`: the
proposition of which the program has a proof whenever it prints `verdict: confirmed`.

A cell is numbered row × width + column, from 0. Sides 0, 1, 2 and 3 are north, east, south and
west. Colour 0 is the rim.
-/

abbrev Side := Fin 4

/-- A piece, by its index in the set, after some clockwise quarter turns. -/
structure Placement where
  piece : Nat
  turns : Fin 4
deriving DecidableEq

inductive Cell
  /-- It is to be filled. -/
  | free
  /-- It stays empty. A side that faces it is open: it neither matches nor breaks. -/
  | empty
  /-- It keeps this placement. Clues are frozen cells. -/
  | frozen (placement : Placement)
deriving DecidableEq

/-- A pin demands a placement on a cell, and a ban forbids one. -/
structure Rule where
  cell : Nat
  placement : Placement

structure Problem where
  width : Nat
  height : Nat
  /-- The colours of each piece's four sides, before it is turned. -/
  pieces : Array (Vector Nat 4)
  cells : Array Cell
  pins : List Rule
  bans : List Rule

/-- Two sides that face each other, each with its cell. -/
abbrev Seam := (Nat × Side) × (Nat × Side)

/-- A placement for each cell. Only those of the free cells matter. -/
abbrev Filling := Nat → Placement

namespace Problem
variable (P : Problem)

def cell (c : Nat) : Cell := P.cells.getD c .empty

/-- The colour that a placement shows on a side. The subtraction is modulo 4. -/
def colour (p : Placement) (side : Side) : Nat := P.pieces[p.piece]![side - p.turns]

/-- Whether this side of cell `c` faces off the board. -/
def outward (c : Nat) : Side → Bool
  | 0 => c / P.width == 0
  | 1 => c % P.width + 1 == P.width
  | 2 => c / P.width + 1 == P.height
  | 3 => c % P.width == 0

/-- The same piece, turned so that it looks the same. Rules do not tell such placements apart. -/
def Alike (p q : Placement) : Prop :=
  p.piece = q.piece ∧ ∀ side, P.colour p side = P.colour q side

/-- The seams that count: those that touch a free cell and no empty one. -/
def seams : List Seam :=
  let eastAndSouth : List Seam := (List.range P.cells.size).flatMap fun c =>
    [((c, 1), (c + 1, 3)), ((c, 2), (c + P.width, 0))]
  eastAndSouth.filter fun ((a, side), (b, _)) =>
    !P.outward a side ∧ (P.cell a = .free ∨ P.cell b = .free)
      ∧ P.cell a ≠ .empty ∧ P.cell b ≠ .empty

/-- What lies on cell `c` once the free cells are filled. -/
def placement (f : Filling) (c : Nat) : Option Placement :=
  match P.cell c with
  | .free => some (f c)
  | .frozen p => some p
  | .empty => none

/-- The whole board once the free cells are filled. -/
def board (f : Filling) : Array (Option Placement) :=
  (Array.range P.cells.size).map (P.placement f)

/-- A seam is broken if its two sides show different colours. -/
def broken (f : Filling) : Seam → Bool
  | ((a, s), (b, t)) => (P.placement f a).map (P.colour · s) ≠ (P.placement f b).map (P.colour · t)

def breaks (f : Filling) : Nat := P.seams.countP (P.broken f)

/-- The rules of the puzzle. -/
structure IsFilling (f : Filling) : Prop where
  /-- Each free cell gets a piece of the set, -/
  inSet : ∀ c, P.cell c = .free → (f c).piece < P.pieces.size
  /-- which is on no frozen cell, -/
  notFrozen : ∀ c d p, P.cell c = .free → P.cell d = .frozen p → (f c).piece ≠ p.piece
  /-- and on no other free cell. -/
  once : ∀ c d, P.cell c = .free → P.cell d = .free → (f c).piece = (f d).piece → c = d
  /-- It shows the rim's colour on exactly the sides that face off the board. -/
  rim : ∀ c side, P.cell c = .free → (P.colour (f c) side = 0 ↔ P.outward c side)
  pins : ∀ pin ∈ P.pins, P.cell pin.cell = .free → P.Alike (f pin.cell) pin.placement
  bans : ∀ ban ∈ P.bans, P.cell ban.cell = .free → ¬P.Alike (f ban.cell) ban.placement

end Problem

/-- The board that a result offers, and the breaks that it is said to have. -/
structure Witness where
  board : Array (Option Placement)
  breaks : Nat

structure Claim where
  problem : Problem
  bound : Nat
  witness : Option Witness

/-- If the witness's breaks equal the bound, these two together say that its board is optimal. -/
structure Claim.Holds (claim : Claim) : Prop where
  /-- No filling has fewer breaks than the bound. -/
  lowerBound : ∀ f, claim.problem.IsFilling f → claim.bound ≤ claim.problem.breaks f
  /-- The witness, if there is one, is the board of a filling with the stated breaks. -/
  attained : ∀ w ∈ claim.witness, ∃ f, claim.problem.IsFilling f
    ∧ claim.problem.board f = w.board ∧ claim.problem.breaks f = w.breaks
