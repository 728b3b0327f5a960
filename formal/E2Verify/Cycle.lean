/-!
# The cycle lemma

Put at most `K` breaks into `K + 1` arcs of a cycle. Then there is a *start* from which the first
arc holds no break, the first two hold at most one, and so on. So one search from each start, with
those limits, misses no filling. The start is just after the last peak of the running sum of
(breaks in the arc − 1).
-/

/-- How many arcs lie between the start and this arc, going forward around the cycle. -/
def levelOf (budget start arc : Nat) : Nat :=
  if start ≤ arc then arc - start else arc + (budget + 1) - start

theorem exists_last_peak (height : Nat → Int) (last : Nat) :
    ∃ peak ≤ last, ∀ m ≤ last, height m ≤ height peak ∧ (peak < m → height m < height peak) := by
  induction last with
  | zero => exact ⟨0, by grind⟩
  | succ last earlier =>
    obtain ⟨peak, _, _⟩ := earlier
    by_cases height (last + 1) < height peak
    · exact ⟨peak, by grind⟩
    · exact ⟨last + 1, by grind⟩

theorem cycle_lemma {α : Type} (breaks : List α) (arc : α → Nat) {budget : Nat}
    (inside : ∀ b, arc b ≤ budget) (few : breaks.length ≤ budget) :
    ∃ start ≤ budget, ∀ level,
      breaks.countP (fun b => levelOf budget start (arc b) ≤ level) ≤ level := by
  let before (m : Nat) := breaks.countP (arc · < m)
  obtain ⟨start, valid, peak⟩ := exists_last_peak (fun m => (before m : Int) - m) budget
  refine ⟨start, valid, fun level => ?_⟩
  by_cases high : budget ≤ level
  · exact Nat.le_trans List.countP_le_length (by omega)
  -- The arcs up to this level run from the start to `stop`, and may wrap around to arc 0.
  let stop := start + level + 1
  have count : breaks.countP (fun b => levelOf budget start (arc b) ≤ level) + before start
      = before stop + before (stop - (budget + 1)) := by
    clear peak few
    induction breaks with
    | nil => rfl
    | cons b breaks _ =>
      have := inside b
      simp only [before, List.countP_cons, levelOf] at *
      grind
  by_cases stop ≤ budget
  · have := peak stop
    have : before (stop - (budget + 1)) = 0 := List.countP_eq_zero.2 (by simp; omega)
    omega
  · have := peak (stop - (budget + 1))
    have : before stop ≤ breaks.length := List.countP_le_length
    omega
