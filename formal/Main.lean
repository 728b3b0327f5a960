import E2Verify.Program.Printing
import E2Verify.Program.Reading
import E2Verify.Program.Running

/-! # The command line. `docs/formal.md` describes it. -/

def usage : String := "usage: e2verify RESULT.json [--threads N] [--part I/N]"

structure Options where
  file : Option String := none
  threads : Nat := max 1 (System.Platform.Internal.getHardwareConcurrency ()).toNat
  part : Part := ⟨0, 1⟩

def readOptions (options : Options) : List String → Reading Options
  | [] => return options
  | "--threads" :: value :: rest => do
    let some threads := value.toNat?.filter (0 < ·) | throw "--threads takes a number of 1 or more"
    readOptions { options with threads := min threads 1024 } rest
  | "--part" :: value :: rest => do
    let [some (index + 1), some count] := (value.splitOn "/").map (·.toNat?)
      | throw "--part takes I/N, with I from 1 to N"
    require (index < count) "--part takes I/N, with I from 1 to N"
    readOptions { options with part := ⟨index, count⟩ } rest
  | word :: rest => do
    require (!word.startsWith "-" && options.file.isNone) s!"unexpected argument {word}; {usage}"
    readOptions { options with file := word } rest

/-- `--part=1/2` means `--part 1/2`. -/
def splitOptions (arguments : List String) : List String :=
  arguments.flatMap fun word => if word.startsWith "--" then word.splitOn "=" else [word]

/-- Text from a file must not be able to begin a line of its own. -/
def oneLine (text : String) : String :=
  text.map fun char => if char < ' ' || char ∈ ['\u0085', '\u2028', '\u2029'] then ' ' else char

def say (label text : String) : IO Unit := do
  IO.println s!"{label}: {oneLine text}"
  (← IO.getStdout).flush

def Document.regionLabel (document : Document) (index : Nat) : String :=
  if document.isReport then s!"region {index + 1}: " else ""

def printClaims (document : Document) : IO Unit := do
  for ({ claim, .. }, index) in document.entries.zipIdx do
    let label := document.regionLabel index
    say "problem" (label ++ describeProblem claim.problem)
    for sentence in describeClaim claim do say "claim" (label ++ sentence)
    unless document.isReport do (describeBoard claim).forM (say "board")
  for statement in document.notChecked do say "not checked" statement

/-- Prints the latest progress every two seconds, until the process ends. It begins a little later,
so that a file that is refused gets just its one line. -/
def startProgress : IO Progress := do
  let fraction ← IO.mkRef 0.0
  let _ ← IO.asTask (prio := .dedicated) do
    let began ← IO.monoMsNow
    IO.sleep 2000
    repeat
      IO.sleep 2000
      let tenths := (1000 * (← fraction.get)).toUInt32
      let seconds := ((← IO.monoMsNow) - began) / 1000
      IO.eprintln s!"progress: {tenths / 10}.{tenths % 10}% after {seconds} s"
  return fun done => fraction.set done

/-- The verdict `confirmed` has no other source, and so cannot be given without this proof. -/
def confirmed (document : Document) (_ : ∀ entry ∈ document.entries, entry.claim.Holds) : String :=
  "confirmed"

/-- All parts get the same hints, as `parts_sound` demands. -/
def Entry.hints (entry : Entry) (part : Part) : Hints :=
  chooseHints entry.claim entry.plan part.count

/-- Returns the verdict, or throws the reason to reject the document. -/
def verify (document : Document) (threads : Nat) (part : Part) (progress : Progress) :
    Checking String := do
  if let some fault := document.faults.head? then throw fault
  let ⟨passed⟩ ← runEach (items := document.entries) (progress := progress)
    fun index progress (entry : Entry) =>
      (runPart threads progress entry.claim (entry.hints part) part).adapt
        (document.regionLabel index ++ ·)
  match part, passed with
  | ⟨0, 1⟩, passed =>
    return confirmed document fun entry member => check_sound (passed entry member)
  | ⟨index, count⟩, _ => return s!"part {index + 1}/{count} confirmed"

def load (arguments : List String) : ExceptT String IO (Options × Document) := do
  let options ← readOptions {} (splitOptions arguments)
  let some file := options.file | throw s!"no file is named; {usage}"
  match ← (IO.FS.readBinFile file).toBaseIO with
  | .ok bytes => return (options, ← readDocument bytes)
  | .error error => throw s!"{file} cannot be read: {((toString error).splitOn "\n").head!}"

def run (arguments : List String) : IO UInt8 := do
  if arguments.contains "--help" || arguments.contains "-h" then
    IO.println usage
    IO.println "Exit code 0: the result is confirmed; 1: it is not; 2: it cannot be checked."
    return 0
  let progress ← startProgress
  match ← (load arguments).run with
  | .error reason =>
    IO.eprintln s!"e2verify: cannot check: {oneLine reason}"
    return 2
  | .ok (options, document) =>
    printClaims document
    match ← (verify document options.threads options.part progress).run with
    | .ok verdict => say "verdict" verdict; return 0
    | .error reason => say "verdict" s!"rejected: {reason}"; return 1

/-- A plain return would wait for the thread that prints the progress. -/
def main (arguments : List String) : IO Unit := do IO.Process.exit (← run arguments)
