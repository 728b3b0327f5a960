import E2Verify.Check

/-!
# Running the check on several threads

Threads only force thunks, and a thunk's value is the same whoever computes it. So nothing here has
to be trusted: each function can return only by giving a proof of what it has checked.
-/

/-- The error is the reason to reject a claim. -/
abbrev Checking := ExceptT String IO

/-- A proof, as a value that a program can return. -/
structure Proof (proposition : Prop) : Type where
  proof : proposition

/-- Takes the fraction of some work that is done. -/
abbrev Progress := Float → IO Unit

/-- The progress of the first of `count` equal pieces of work. -/
def Progress.first (progress : Progress) (count : Nat) : Progress :=
  fun done => progress (done / count.toFloat)

/-- The progress of all those pieces but the first. -/
def Progress.rest (progress : Progress) (count : Nat) : Progress :=
  fun done => progress ((1 + done * (count.toFloat - 1)) / count.toFloat)

/-- Computes the jobs, in their order, until one has a value that is not `good`. -/
def forceAll {α : Type} (threads : Nat) (jobs : Array (Thunk α)) (good : α → Bool)
    (progress : Progress) : IO Unit := do
  let taken ← IO.mkRef 0
  let work : IO Unit := do
    for _ in jobs do
      let number ← taken.modifyGet fun number => (number, number + 1)
      let some job := jobs[number]? | break
      progress (number.toFloat / jobs.size.toFloat)
      unless good (← IO.lazyPure fun _ => job.get) do taken.set jobs.size
  let helpers ← (List.range (min threads jobs.size - 1)).mapM fun _ => IO.asTask work .dedicated
  work
  for helper in helpers do IO.ofExcept (← IO.wait helper)

def runShare (threads : Nat) (progress : Progress) :
    (share : Option (List Node)) → Checking (Proof (shareRuledOut share))
  | none => throw "the checker's own hints failed their checks, which is a bug in e2verify"
  | some units => do
    let jobs := units.map fun unit => Thunk.mk fun _ => unit.ruledOut
    forceAll threads jobs.toArray id progress
    if passed : jobs.all Thunk.get then return ⟨by rwa [List.all_map] at passed⟩
    else throw "the search found a filling with fewer breaks than the bound"

/-- The tables of at most so many starts are built together, and are in memory together. -/
def mostStartsAtOnce : Nat := 4

/-- The first `ready` shares have been computed already. Each is freed once it is searched. -/
def runShares (threads : Nat) (progress : Progress) (ready : Nat) :
    (shares : List (Thunk (Option (List Node)))) →
      Checking (Proof (shares.all (shareRuledOut ·.get)))
  | [] => return ⟨rfl⟩
  | share :: rest => do
    let batch := if ready = 0 then min threads mostStartsAtOnce else 0
    forceAll threads ((share :: rest).take batch).toArray (fun _ => true) fun _ => pure ()
    let count := rest.length + 1
    let ⟨first⟩ ← runShare threads (progress.first count) share.get
    let ⟨others⟩ ← runShares threads (progress.rest count) (ready + batch - 1) rest
    return ⟨by rw [List.all_cons, first, others]; rfl⟩

def runPart (threads : Nat) (progress : Progress) (claim : Claim) (hints : Hints) (part : Part) :
    Checking (Proof (checkPart claim hints part)) := do
  if board : claim.witnessOk then
    let shares := (startsOf claim hints).map fun start =>
      Thunk.mk fun _ => shareOf claim hints part start
    let ⟨starts⟩ ← runShares threads progress 0 shares
    return ⟨by rw [List.all_map] at starts; rw [checkPart, board]; exact starts⟩
  else match claim.witness.filter (·.isFilling claim.problem) with
    | some witness => throw s!"the result's board has {claim.problem.breaks witness.filling} breaks"
    | none => throw "the result's board is not the frozen cells plus a filling"

/-- Checks each item in turn. `check` also gets the item's number. -/
def runEach {α : Type} {Passes : α → Prop}
    (check : Nat → Progress → (item : α) → Checking (Proof (Passes item)))
    (progress : Progress) (items : List α) : Checking (Proof (∀ item ∈ items, Passes item)) :=
  let count := items.length.toFloat
  let rec onward (done : Nat) : (items : List α) → Checking (Proof (∀ item ∈ items, Passes item))
    | [] => return ⟨by simp⟩
    | item :: rest => do
      let ⟨first⟩ ← check done (fun fraction => progress ((done.toFloat + fraction) / count)) item
      let ⟨others⟩ ← onward (done + 1) rest
      return ⟨List.forall_mem_cons.2 ⟨first, others⟩⟩
  onward 0 items
