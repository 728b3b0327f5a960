import E2Verify.Fillings

/-!
# A claim in words

All of this text is made from the value that the theorem speaks of, and none from the file.
-/

def counted (count : Nat) (noun : String) : String :=
  s!"{count} {noun}{if count = 1 then "" else "s"}"

def describeCells (P : Problem) : String :=
  let cells := P.freeCells
  let range (values : List Nat) := (values.min?.getD 0, values.max?.getD 0)
  let (top, bottom) := range (cells.map (· / P.width))
  let (left, right) := range (cells.map (· % P.width))
  if (bottom - top + 1) * (right - left + 1) = cells.length then
    s!"rows {top}-{bottom}, columns {left}-{right}"
  else s!"cells {cells}"

def describeRules (rules : List Rule) : String :=
  if rules.isEmpty then "none"
  else ", ".intercalate <| rules.map fun ⟨cell, piece, turns⟩ => s!"[{cell}, {piece}, {turns}]"

def describeProblem (P : Problem) : String :=
  s!"{P.height} rows of {P.width} cells; {P.freeCells.length} free: {describeCells P}; \
    {P.cells.count .empty} empty, and the others frozen; {counted P.pool.length "piece"} on offer; \
    pins: {describeRules P.pins}; bans: {describeRules P.bans}"

/-- One sentence for each half of `Claim.Holds`. -/
def describeClaim (claim : Claim) : List String :=
  let bound := s!"no filling has fewer than {counted claim.bound "break"} \
    on the seams that touch a free cell"
  bound :: claim.witness.toList.map fun witness =>
    s!"the result's board is a filling with {counted witness.breaks "such break"}"
      ++ if witness.breaks = claim.bound then ", so it is optimal" else ""

/-- The witness's board, or else the frozen cells alone, as four letters a cell. Past 25 colours
there are too few letters. -/
def describeBoard (claim : Claim) : Option String :=
  let P := claim.problem
  let frozen := P.cells.toList.map fun | .frozen p => some p | _ => none
  let colours := (claim.witness.elim frozen (·.board.toList)).flatMap fun placed =>
    (List.finRange 4).map fun side => placed.elim 0 (P.colour · side)
  if colours.all (· < 26) then
    some (.ofList (colours.map fun colour => .ofNat ('a'.toNat + colour)))
  else none
