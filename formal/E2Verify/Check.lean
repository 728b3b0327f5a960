import E2Verify.Cycle
import E2Verify.Validation

/-!
# The check, and the theorem

`checkPart` is the whole checker, as a pure function. `parts_sound` says that if all parts of a
claim pass, with any hints at all, then the claim holds.
-/

/-- Everything that the checker is told and does not trust. -/
structure Hints where
  shortage : Option Shortage
  /-- The arc of the cycle to which a seam is charged. -/
  arc : Seam → Nat
  /-- The route from a start, with tables of a given size. -/
  route : (start size : Nat) → Route
  /-- The sizes to try, in this order, and the one to use if none of them is enough. -/
  sizes : List Nat
  lastSize : Nat
  /-- Whether tables of this size are enough, given the units that they lead to. -/
  enough : (size : Nat) → List Node → Bool
  /-- Into about how many units a start is cut. -/
  units : (size : Nat) → Nat

/-- Part `index` of `count`, counted from 0. -/
structure Part where
  index : Nat
  count : Nat

/-- The most breaks that a filling would have if it refuted the bound. -/
def Claim.budget (claim : Claim) : Nat := min (claim.bound - 1) claim.problem.seams.length

def Hints.level (hints : Hints) (budget start : Nat) (seam : Seam) : Nat :=
  levelOf budget start (min (hints.arc seam) budget)

/-- The units of a start with tables of one size, unless the route fails its checks. -/
def unitsWith (claim : Claim) (hints : Hints) (start size : Nat) : Option (List Node) :=
  ((hints.route start size).root claim.problem (hints.level claim.budget start)).map fun root =>
    splitNodes (hints.units size) (4 * hints.units size) 1 [root] []

/-- The units of a start with the first of these sizes that is enough. -/
def unitsOf (claim : Claim) (hints : Hints) (start : Nat) : List Nat → Option (List Node)
  | [] => unitsWith claim hints start hints.lastSize
  | size :: larger => do
    let units ← unitsWith claim hints start size
    if hints.enough size units then some units else unitsOf claim hints start larger

/-- The units of a start that belong to a part. They are dealt out in turn. -/
def shareOf (claim : Claim) (hints : Hints) (part : Part) (start : Nat) : Option (List Node) :=
  (unitsOf claim hints start hints.sizes).map fun units =>
    (units.zipIdx start).filterMap fun (unit, number) =>
      if number % part.count = part.index then some unit else none

def shareRuledOut (share : Option (List Node)) : Bool := share.any (·.all Node.ruledOut)

/-- No start is needed if the bound is 0, or if there is no filling at all. -/
def startsOf (claim : Claim) (hints : Hints) : List Nat :=
  if claim.bound = 0 ∨ hints.shortage.any (·.ok claim.problem) then []
  else List.range (claim.budget + 1)

def Claim.witnessOk (claim : Claim) : Bool := claim.witness.all (·.ok claim.problem)

def checkPart (claim : Claim) (hints : Hints) (part : Part) : Bool :=
  claim.witnessOk
    && (startsOf claim hints).all fun start => shareRuledOut (shareOf claim hints part start)

theorem unitsOf_eq {claim hints start sizes units}
    (built : unitsOf claim hints start sizes = some units) :
    ∃ size, unitsWith claim hints start size = some units := by
  induction sizes with
  | nil => exact ⟨_, built⟩
  | cons size larger later =>
    obtain ⟨first, firstBuilt, built⟩ := Option.bind_eq_some_iff.1 built
    split at built
    · exact ⟨size, firstBuilt.trans built⟩
    · exact later built

/-- If all parts of a start pass, then no filling keeps its limits. -/
theorem start_sound {claim : Claim} {hints start count f} (positive : 0 < count)
    (passed : ∀ index < count, shareRuledOut (shareOf claim hints ⟨index, count⟩ start))
    (filling : claim.problem.IsFilling f) :
    ¬KeepsLimits claim.problem f (hints.level claim.budget start) := by
  intro keeps
  cases built : unitsOf claim hints start hints.sizes with
  | none => simpa [shareOf, built, shareRuledOut] using passed 0 positive
  | some units =>
    obtain ⟨size, split⟩ := unitsOf_eq built
    obtain ⟨root, valid, split⟩ := Option.map_eq_some_iff.1 split
    obtain ⟨unit, listed, leads⟩ := split ▸ splitNodes_leads (waiting := [root]) (next := [])
      ⟨root, by simp, Route.root_leads valid filling keeps⟩
    -- That unit has a number, and so it belongs to one of the parts.
    rw [← List.zipIdx_map_fst start units] at listed
    obtain ⟨⟨unit, number⟩, member, rfl⟩ := List.mem_map.1 listed
    have part := passed (number % count) (Nat.mod_lt _ positive)
    simp only [shareOf, built, shareRuledOut, Option.map_some, Option.any_some,
      List.all_eq_true] at part
    exact leads.not_ruledOut (part unit (List.mem_filterMap.2 ⟨_, member, if_pos rfl⟩))

/-- **The parts together suffice.** -/
theorem parts_sound {claim : Claim} {hints : Hints} {count : Nat} (positive : 0 < count)
    (passed : ∀ index < count, checkPart claim hints ⟨index, count⟩) : claim.Holds := by
  simp only [checkPart, Bool.and_eq_true, List.all_eq_true] at passed
  refine ⟨fun f filling => Nat.le_of_not_lt fun fewer => ?_, fun witness stated => ?_⟩
  · have few : (claim.problem.seams.filter (claim.problem.broken f)).length ≤ claim.budget := by
      have : claim.problem.breaks f ≤ claim.problem.seams.length := List.countP_le_length
      rw [← List.countP_eq_length_filter, ← Problem.breaks, Claim.budget]
      omega
    obtain ⟨start, valid, keeps⟩ :=
      cycle_lemma _ (fun seam => min (hints.arc seam) claim.budget) (by omega) few
    refine start_sound positive (fun index inside => (passed index inside).2 start ?_) filling keeps
    have noShortage : ¬hints.shortage.any (·.ok claim.problem) := fun short =>
      have ⟨_, _, ok⟩ := (Option.any_eq_true ..).1 short
      Shortage.ok_sound ok filling
    rw [startsOf, if_neg (by grind), List.mem_range]
    omega
  · exact Witness.ok_sound ((Option.all_eq_true ..).1 (passed 0 positive).1 witness stated)

/-- **Whatever the checker accepts is true.** -/
theorem check_sound {claim : Claim} {hints : Hints} (passed : checkPart claim hints ⟨0, 1⟩) :
    claim.Holds :=
  parts_sound Nat.one_pos fun _ only => Nat.lt_one_iff.1 only ▸ passed
