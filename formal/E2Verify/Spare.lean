import E2Verify.Bits

/-!
# The spare

Each seam has a *level*, given by the cycle lemma: at most `ℓ` breaks have a level of `ℓ` or less.
Each step of a route has a *limit*, which is at least the level of every seam seen so far. So a node
has at most as many breaks as its limit.

A seam is *late* if it is seen at a step whose limit is above its level. A node can use up its limit
only if one of its breaks since the limit last rose is not late. One number holds all this:

| Spare | Meaning |
|---|---|
| 0 | The node is dead |
| 2n + 1 | `n` more breaks are allowed |
| 2n | The same, but one of them is reserved for a seam that is not late |
-/

/-- The spare after a break. One that is not late uses up the reservation, if there is one. -/
@[inline] def pay (late : Bool) (spare : UInt64) : UInt64 := monus (spare ||| (!late).toUInt64) 2

/-- The spare after the limit rises by `gain`. -/
@[inline] def rise (gain spare : UInt64) : UInt64 :=
  if gain = 0 then spare else (spare / 2 + gain) * 2

theorem toNat_pay (late : Bool) (spare : UInt64) :
    (pay late spare).toNat = (if late then spare.toNat else spare.toNat / 2 * 2 + 1) - 2 := by
  have half : (spare.toNat ||| 1) / 2 = spare.toNat / 2 := by simp [Nat.or_div_two]
  have odd : (spare.toNat ||| 1) % 2 = 1 := by simp
  cases late <;> simp [pay, Bool.toUInt64]
  omega

theorem toNat_rise (gain spare : UInt64) : (rise gain spare).toNat =
    if gain.toNat = 0 then spare.toNat else (spare.toNat / 2 + gain.toNat) * 2 % 2 ^ 64 := by
  simp only [rise, ← UInt64.toNat_inj]
  split <;> simp_all

/-! ## Going backwards

The tables ask what spare is needed *before* a break or a rise, given the need after it. They may
ask for too little, but never for too much.
-/

/-- The need before so many breaks that are not late. -/
@[inline] def beforeBreaks (count need : UInt64) : UInt64 :=
  if count = 0 then need else (need / 2 + count) * 2

@[inline] def beforeBreak (late : Bool) (need : UInt64) : UInt64 :=
  (if late then need else need / 2 * 2) + 2

/-- The need before a rise. It is at least 1, since the node must be alive. -/
@[inline] def beforeRise (gain need : UInt64) : UInt64 :=
  monus (if gain = 0 then need else monus ((need + 1) / 2) gain * 2) 1 + 1

theorem beforeBreak_le {late : Bool} {need spare : UInt64} (alive : 0 < (pay late spare).toNat)
    (enough : need.toNat ≤ (pay late spare).toNat) :
    (beforeBreak late need).toNat ≤ spare.toNat := by
  rw [toNat_pay] at alive enough
  cases late <;> simp [beforeBreak] at * <;> omega

theorem beforeRise_le {gain need spare : UInt64} (alive : 0 < spare.toNat)
    (enough : need.toNat ≤ (rise gain spare).toNat) :
    (beforeRise gain need).toNat ≤ spare.toNat := by
  rw [toNat_rise] at enough
  simp only [beforeRise, ← UInt64.toNat_inj]
  split <;> simp_all <;> omega

/-! ## A filling that keeps the cycle lemma's limits never runs out of spare -/

/-- With this spare at this limit, the breaks still to come, given by their levels, can be paid. -/
structure Affords (spare : UInt64) (limit : Nat) (levels : List Nat) : Prop where
  small : spare.toNat ≤ 2 * limit + 1
  /-- The spare and the rises up to any level cover the breaks up to that level. -/
  covers : ∀ level ≥ limit, levels.countP (· ≤ level) + limit ≤ spare.toNat / 2 + level
  /-- The late breaks leave the reserved one alone. -/
  reserves : spare.toNat % 2 = 0 → levels.countP (· < limit) + 1 ≤ spare.toNat / 2

namespace Affords
variable {spare : UInt64} {limit : Nat} {levels : List Nat}

theorem atStart (keeps : ∀ level, levels.countP (· ≤ level) ≤ level) : Affords 1 0 levels :=
  ⟨by decide, fun level _ => by have := keeps level; omega, by simp⟩

theorem alive (affords : Affords spare limit levels) : 0 < spare.toNat := by
  have := affords.reserves
  omega

theorem pay {level : Nat} {late : Bool} (affords : Affords spare limit (level :: levels))
    (seen : level ≤ limit) (lateOnlyIf : late → level < limit) :
    Affords (pay late spare) limit levels := by
  obtain ⟨small, covers, reserves⟩ := affords
  have after := toNat_pay late spare
  have now := covers limit (Nat.le_refl _)
  exact ⟨by grind, fun later above => by have := covers later above; grind, by grind⟩

theorem rise {gain : UInt64} (affords : Affords spare limit levels)
    (noOverflow : limit + gain.toNat < 2 ^ 32) :
    Affords (rise gain spare) (limit + gain.toNat) levels := by
  obtain ⟨small, covers, reserves⟩ := affords
  have after := toNat_rise gain spare
  split at after
  next none => exact ⟨by omega, by simpa [after, none] using covers, by simpa [after, none]⟩
  have := covers (limit + gain.toNat - 1) (by omega)
  have : levels.countP (· < limit + gain.toNat) ≤ levels.countP (· ≤ limit + gain.toNat - 1) :=
    List.countP_mono_left (by grind)
  exact ⟨by omega, fun level _ => by have := covers level (by omega); omega, by omega⟩

end Affords
