import E2Verify.Hints.Routes
import E2Verify.Program.Fields

/-!
# From a saved file to claims

The theorem speaks of the `Claim` that this file makes, and not of the JSON. So the program prints
that value, and lists each field that did not go into it. `docs/answers.md` describes the formats.
-/

open Lean (Json)

def mostFreeCells : Nat := 256

structure Entry where
  claim : Claim
  plan : Plan

structure Document where
  entries : List Entry
  isReport : Bool
  notChecked : List String
  /-- Ways in which the file contradicts itself. Any of them rejects it. -/
  faults : List String

/-! ## The problem -/

abbrev Board := Array (Option Placement)

def readPlacement (name : String) (size : Nat) (value : Json) : Reading (Option Placement) := do
  if value.getInt?.toOption = some (-1) then return none
  let number ← readBelow name (4 * size) value
  return some ⟨number / 4, Fin.ofNat 4 number⟩

def readBoard (document : Json) (name : String) (size : Nat) : Reading Board :=
  (·.toArray) <$> readExactly name size (readPlacement name size) (document.field name)

def allDifferent (numbers : Array Nat) : Bool := (Std.HashSet.ofArray numbers).size = numbers.size

/-- A list of different cells or pieces. -/
def readSet (document : Json) (name : String) (size : Nat) : Reading (Array Nat) := do
  let numbers ← readList name (readBelow name size) (document.field name)
  if allDifferent numbers then return numbers else damaged name "a list without repeats"

/-- A ban without a rotation becomes four bans. -/
def readRules (document : Json) (name : String) (free : Array Nat) (size : Nat) :
    Reading (List Rule) := do
  if (document.field name).isNull then return []
  let readRule (rule : Json) : Reading (List Rule) := do
    let parts ← readExactly name 3 pure rule
    let cell ← readNat name parts[0]
    unless cell ∈ free do damaged name "about free cells"
    let piece ← readBelow name size parts[1]
    if name == "bans" && parts[2].isNull then return (turnsOf piece).map (Rule.mk cell)
    return [⟨cell, piece, Fin.ofNat 4 (← readBelow name 4 parts[2])⟩]
  return (← readList name readRule (document.field name)).toList.flatten

def freeze (board : Board) : Array Cell := board.map (·.elim .empty .frozen)

/-- The input board, as a problem in which no cell is free yet. -/
def readInput (document : Json) : Reading Problem := do
  let width ← readBelow "width" 129 (document.field "width")
  let height ← readBelow "height" 129 (document.field "height")
  let size := width * height
  if size = 0 then damaged "width` and `height" "at least 1"
  let piece := readExactly "pieces" 4 (readBelow "pieces" 256)
  let pieces ← readExactly "pieces" size piece (document.field "pieces")
  let board ← readBoard document "placements_before" size
  let input : Problem :=
    { width, height, pieces := pieces.toArray, cells := freeze board, pins := [], bans := [] }
  unless allDifferent (board.filterMap (·.map (·.piece))) do
    damaged "placements_before" "a board that uses no piece twice"
  unless board.zipIdx.all fun (placed, c) => placed.all (input.Fits c ·) do
    damaged "placements_before" "a board with the rim's colour outward, and nowhere else"
  return input

def readProblem (input : Problem) (result : Json) : Reading Problem := do
  let size := input.cells.size
  let free ← readSet result "cells" size
  require (free.size ≤ mostFreeCells)
    s!"a region of {free.size} free cells; the limit is {mostFreeCells}, so use e2check.py"
  let cells := free.foldl (·.set! · .free) input.cells
  for clue in ← readSet result "pinned" size do
    unless cells[clue]? matches some (.frozen _) do
      damaged "pinned" "a list of frozen pieces' cells"
  let pins ← readRules result "pins" free size
  let bans ← readRules result "bans" free size
  return { input with cells, pins, bans }

def readPlan (P : Problem) (plan : Json) : Reading Plan := do
  if plan.isNull then return .scan P
  let order ← readList "plan.order" (readNat "plan.order") (plan.field "order")
  unless order.toList.mergeSort = P.freeCells do damaged "plan.order" "a list of the free cells"
  let weights ←
    readExactly "plan.weights" order.size (readNat "plan.weights") (plan.field "weights")
  unless order.isEmpty || weights.any (0 < ·) do damaged "plan.weights" "above 0 somewhere"
  return { order, weights := weights.toArray }

/-! ## A result -/

/-- The fields that make up a claim, or that are compared with it. -/
def coveredFields : List String :=
  ["format_version", "width", "height", "pieces", "placements_before", "cells", "pinned", "pool",
    "pins", "bans", "max_breaks", "lower_bound", "placements", "breaks", "status", "plan"]

def statusOf (claim : Claim) (maxBreaks : Option Nat) : String :=
  match claim.witness with
  | some witness => if witness.breaks = claim.bound then "optimal" else "bounded"
  | none =>
    let beyondDemand := maxBreaks.any (· < claim.bound)
    if beyondDemand || claim.problem.seams.length < claim.bound then "infeasible" else "unknown"

def faultIf (condition : Bool) (fault : String) : List String := if condition then [fault] else []

/-- Also returns the result's faults. `readOwnBoard` reads its board, if it has one. -/
def readResult (input : Problem) (result : Json)
    (readOwnBoard : Problem → Reading (Option Board)) : Reading (Entry × List String) := do
  let problem ← readProblem input result
  let bound ← readNat "lower_bound" (result.field "lower_bound")
  let witness ← (← readOwnBoard problem).mapM fun board => do
    return { board, breaks := ← readNat "breaks" (result.field "breaks") : Witness }
  let claim : Claim := { problem, bound, witness }
  let pool ← readSet result "pool" input.cells.size
  let status := statusOf claim (← readOptional (readNat "max_breaks") (result.field "max_breaks"))
  let faults :=
    faultIf (pool.toList.mergeSort ≠ problem.pool) "`pool` is not all the pieces on no frozen cell"
    ++ faultIf (witness.any (·.breaks < bound))
      "the file's own board has fewer breaks than its bound"
    ++ faultIf (witness.isNone && !(result.field "breaks").isNull) "there are `breaks` but no board"
    ++ faultIf ((result.field "status").getStr?.toOption ≠ status) s!"`status` should be {status}"
  return ({ claim, plan := ← readPlan problem (result.field "plan") }, faults)

def readPlacements (result : Json) (P : Problem) : Reading (Option Board) :=
  readOptional (fun _ => readBoard result "placements" P.cells.size) (result.field "placements")

def readVersion (value : Json) : Reading Nat := do
  let version ← readNat "format_version" value
  require (version ≤ 2)
    s!"format version {version} is newer than this checker; build a newer e2verify"
  if version = 0 then damaged "format_version" "1 or 2" else return version

/-- Refuses, by name, whatever is not a plain result. -/
def requireResult (result : Json) (rulesAllowed : Bool) : Reading Unit := do
  require (!result.has "at_least" && !result.has "count") "a count; use e2check.py"
  require (!result.has "proved") "a builder's result; use e2check.py"
  require (!result.has "parents") "a recombination; use e2exact verify"
  require (!result.has "estimate") "an estimate, which proves nothing"
  require (result.field "target").isNull "a result that rests on a `target` score; use e2check.py"
  require (result.has "lower_bound") "the file is neither a result nor a rigidity report"
  require (!result.has "verdict" && !result.has "board_before")
    "the file is damaged: it mixes a result with a rigidity report"
  require (rulesAllowed || (result.field "pins").isBlank && (result.field "bans").isBlank)
    "the file is damaged: only a result of version 2 may have pins or bans"

/-! ## A rigidity report -/

/-- In version 2 a region states only the placements of its own cells. -/
def readFilling (region : Json) (P : Problem) : Reading (Option Board) := do
  let size := P.cells.size
  let cells ← readSet region "cells" size
  if (region.field "filling").isNull then return none
  let filling ←
    readExactly "filling" cells.size (readPlacement "filling" size) (region.field "filling")
  let frozen : Board := P.cells.map fun | .frozen p => some p | _ => none
  return some <|
    (cells.zip filling.toArray).foldl (fun board (c, placed) => board.set! c placed) frozen

/-- The bound that a region must reach if it is to bear out the verdict. -/
def boundFor (verdict : String) (input region : Problem) : Nat :=
  let isEmpty (c : Nat) := input.cell c = .empty
  let breaks := region.seams.countP fun seam =>
    ¬isEmpty seam.1.1 ∧ ¬isEmpty seam.2.1 ∧ input.broken (fun _ => ⟨0, 0⟩) seam
  match verdict with
  | "rigid" => breaks
  | "no-perfect-refill" => if 0 < breaks || region.freeCells.any (isEmpty ·) then 1 else 0
  | _ => 0

def readReport (report : Json) (compact : Bool) : Reading Document := do
  let verdict := (report.field "verdict").getStr?.toOption.getD ""
  unless verdict ∈ ["rigid", "no-perfect-refill", "improvable", "open"] do
    damaged "verdict" "rigid, no-perfect-refill, improvable or open"
  let input ← readInput (report.field "board_before")
  let regions := (← readList "regions" pure (report.field "regions")).toList
  require (!regions.isEmpty) "a rigidity report without regions, which holds no bound to confirm"
  let results ← regions.zipIdx 1 |>.mapM fun (region, number) => do
    requireResult region (rulesAllowed := false)
    discard <| readOptional readVersion (region.field "format_version")
    -- In version 1 each region repeats the input and the clues, and in version 2 none does.
    let own ← if compact then pure input else readInput region
    let clues := (if compact then report.field "board_before" else region).field "pinned"
    let readOwnBoard := if compact then readFilling region else readPlacements region
    let (entry, faults) ← readResult own (region.setObjVal! "pinned" clues) readOwnBoard
    let faults := faults
      ++ faultIf (own.width ≠ input.width ∨ own.pieces ≠ input.pieces ∨ own.cells ≠ input.cells)
        "its input is not the report's `board_before`"
      ++ faultIf (entry.claim.bound < boundFor verdict input entry.claim.problem)
        s!"its bound does not bear out the verdict {verdict}"
    return (entry, faults.map (s!"region {number}: {·}"))
  let inputFields := ["width", "height", "pieces", "placements_before"]
  let covered := if compact then "filling" :: coveredFields.removeAll ("placements" :: inputFields)
    else coveredFields
  let notChecked := ["that the regions are the halos that `scope` describes, which `verdict` needs"]
    ++ report.statedFields.removeAll ["format_version", "regions", "board_before"]
    ++ ((report.field "board_before").statedFields.removeAll inputFields).map ("board_before." ++ ·)
    ++ ((regions.flatMap (·.statedFields)).eraseDups.removeAll covered).map ("regions." ++ ·)
  let (entries, faults) := results.unzip
  return { entries, isReport := true, notChecked, faults := faults.flatten }

def readDocument (bytes : ByteArray) : Reading Document := do
  let document ← parseDocument bytes
  require (document.has "format_version")
    "the file is not a saved result: it has no `format_version`"
  let version ← readVersion (document.field "format_version")
  if document.has "board_before" && !document.has "lower_bound" && !document.has "at_least" then
    return ← readReport document (compact := version = 2)
  requireResult document (rulesAllowed := version = 2)
  let (entry, faults) ← readResult (← readInput document) document (readPlacements document)
  let notChecked := document.statedFields.removeAll coveredFields
  return { entries := [entry], isReport := false, notChecked, faults }
