/-!
# Sets of bits, and loops over them

A `UInt64` serves as a set of up to 64 pieces. The proofs know such a set only through `bit`.
-/

@[inline] def bit (mask : UInt64) (i : Fin 64) : Bool := (mask >>> i.val.toUInt64) &&& 1 != 0

@[inline] def onlyBit (i : Fin 64) : UInt64 := 1 <<< i.val.toUInt64

/-- Takes the bits of `yes` where `mask` is set, and those of `no` elsewhere. -/
@[inline] def select (mask yes no : UInt64) : UInt64 := no ^^^ ((yes ^^^ no) &&& mask)

/-- Core's `min` is a function call, which the inner loops cannot afford. -/
@[inline] def lesser (a b : UInt64) : UInt64 := if a ≤ b then a else b

/-- Subtraction that stops at zero. It has no branch, since no processor could predict one. -/
@[inline] def monus (a b : UInt64) : UInt64 := (a - b) &&& (0 - (decide (b ≤ a)).toUInt64)

@[simp] theorem toNat_lesser (a b : UInt64) : (lesser a b).toNat = min a.toNat b.toNat := by
  unfold lesser
  split <;> simp_all [UInt64.le_iff_toNat_le] <;> omega

@[simp] theorem toNat_monus (a b : UInt64) : (monus a b).toNat = a.toNat - b.toNat := by
  by_cases fits : b ≤ a
  · simp [monus, fits, Bool.toUInt64, UInt64.toNat_sub_of_le]
  · simp [monus, fits, Bool.toUInt64]
    rw [UInt64.le_iff_toNat_le] at fits
    omega

theorem bit_eq (mask : UInt64) (i : Fin 64) : bit mask i = mask.toBitVec.getLsbD i := by
  have lowest (x : UInt64) : (x &&& 1 != 0) = x.toBitVec.getLsbD 0 := by
    rw [Bool.eq_iff_iff]
    simp [← UInt64.toNat_inj, BitVec.getLsbD]
  rw [bit, lowest]
  simp [Nat.mod_eq_of_lt i.isLt]

@[simp] theorem bit_zero (i) : bit 0 i = false := by simp [bit_eq]
@[simp] theorem bit_and (a b i) : bit (a &&& b) i = (bit a i && bit b i) := by simp [bit_eq]
@[simp] theorem bit_or (a b i) : bit (a ||| b) i = (bit a i || bit b i) := by simp [bit_eq]
@[simp] theorem bit_xor (a b i) : bit (a ^^^ b) i = (bit a i ^^ bit b i) := by simp [bit_eq]
@[simp] theorem bit_not (a i) : bit (~~~a) i = !bit a i := by simp [bit_eq]

@[simp] theorem bit_onlyBit (i j) : bit (onlyBit i) j = decide (j = i) := by
  rw [bit_eq, onlyBit]
  simp [-BitVec.getLsbD_eq_getElem, Nat.mod_eq_of_lt i.isLt]
  grind

theorem bit_select (mask yes no i) :
    bit (select mask yes no) i = if bit mask i then bit yes i else bit no i := by
  simp only [select, bit_xor, bit_and]
  grind

theorem bit_shiftLeft_one {mask : UInt64} {i : Fin 64} (set : bit (mask <<< 1) i) :
    ∃ j : Fin 64, j.val + 1 = i.val ∧ bit mask j := by
  simp [bit_eq, -BitVec.getLsbD_eq_getElem] at set ⊢
  exact ⟨⟨i.val - 1, by omega⟩, by simp; omega, set.2⟩

/-! ## Visiting the set bits -/

/-- The top six bits of its product with a power of two tell which power that was. -/
@[inline] def deBruijn : UInt64 := 0x03f79d71b4cb0a89

def deBruijnTable : ByteArray :=
  (List.finRange 64).foldl (init := ⟨Array.replicate 64 0⟩) fun table i =>
    table.set! ((onlyBit i * deBruijn) >>> 58).toNat i.val.toUInt8

@[noinline] def someBitSlowly (mask : UInt64) : UInt8 :=
  (((List.finRange 64).find? (bit mask)).getD 0).val.toUInt8

@[inline] def bitIndex (byte : UInt8) : Fin 64 := ⟨(byte % 64).toNat, by simp; omega⟩

/-- A set bit of a mask that is not zero. The table's answer is tested, so it needs no proof. -/
@[inline] def someBit (mask : UInt64) : Fin 64 :=
  let guess := deBruijnTable.get! (((mask &&& (0 - mask)) * deBruijn) >>> 58).toUInt8.toNat
  bitIndex (if bit mask (bitIndex guess) then guess else someBitSlowly mask)

theorem bit_someBit {mask : UInt64} (nonzero : mask ≠ 0) : bit mask (someBit mask) := by
  simp only [someBit]
  split
  · assumption
  have roundTrip : ∀ i : Fin 64, bitIndex i.val.toUInt8 = i := by decide
  rw [someBitSlowly, roundTrip]
  cases found : (List.finRange 64).find? (bit mask) with
  | some i => exact List.find?_some found
  | none =>
    refine absurd (UInt64.toBitVec_inj.1 (BitVec.eq_of_getLsbD_eq fun i small => ?_)) nonzero
    simpa [bit_eq] using List.find?_eq_none.1 found ⟨i, small⟩ (List.mem_finRange _)

theorem clear_lt {mask : UInt64} {i} (set : bit mask i) :
    (mask &&& ~~~onlyBit i).toNat < mask.toNat := by
  refine Nat.lt_of_le_of_ne (UInt64.toNat_and .. ▸ Nat.and_le_left) fun same => ?_
  rw [← UInt64.toNat_inj.1 same] at set
  simp at set

/-- Folds over the set bits of a mask. -/
@[specialize] def foldBits {α : Type} (visit : α → Fin 64 → α) (state : α) (mask : UInt64) : α :=
  if _nonzero : mask ≠ 0 then
    let i := someBit mask
    foldBits visit (visit state i) (mask &&& ~~~onlyBit i)
  else state
termination_by mask.toNat
decreasing_by exact clear_lt (bit_someBit _nonzero)

def bitsOf (mask : UInt64) : List (Fin 64) := foldBits (fun bits i => i :: bits) [] mask

/-! ## Reasoning about loops

Every loop of the checker is proved by the same two facts. What each turn keeps true, the loop keeps
true. And if one turn reaches a goal that later turns keep, then the loop reaches it.
-/

section
variable {α β : Type}

theorem foldl_keeps (Kept : α → Prop) {visit : α → β → α} {items : List β} {state : α}
    (start : Kept state) (keeps : ∀ s, ∀ item ∈ items, Kept s → Kept (visit s item)) :
    Kept (items.foldl visit state) := by
  induction items generalizing state <;> grind

theorem foldl_reaches (Kept Goal : α → Prop) {visit : α → β → α} {items : List β} {state : α}
    {item : β} (member : item ∈ items) (start : Kept state)
    (keeps : ∀ s, ∀ other ∈ items, Kept s → Kept (visit s other))
    (keepsGoal : ∀ s, ∀ other ∈ items, Goal s → Goal (visit s other))
    (reaches : ∀ s, Kept s → Goal (visit s item)) : Goal (items.foldl visit state) := by
  obtain ⟨before, after, rfl⟩ := List.append_of_mem member
  rw [List.foldl_append, List.foldl_cons]
  exact foldl_keeps Goal (reaches _ (foldl_keeps Kept start (by grind))) (by grind)

theorem foldBits_keeps (Kept : α → Prop) {visit : α → Fin 64 → α} {mask : UInt64} {state : α}
    (start : Kept state) (keeps : ∀ s i, Kept s → Kept (visit s i)) :
    Kept (foldBits visit state mask) := by
  fun_induction foldBits visit state mask <;> grind

theorem foldBits_reaches (Kept Goal : α → Prop) {visit : α → Fin 64 → α} {mask : UInt64}
    {state : α} {i : Fin 64} (member : bit mask i) (start : Kept state)
    (keeps : ∀ s j, Kept s → Kept (visit s j)) (keepsGoal : ∀ s j, Goal s → Goal (visit s j))
    (reaches : ∀ s, Kept s → Goal (visit s i)) : Goal (foldBits visit state mask) := by
  fun_induction foldBits visit state mask with
  | case1 state mask _ j later =>
    by_cases same : i = j
    · exact foldBits_keeps Goal (same ▸ reaches _ start) keepsGoal
    · exact later (by simp [member, same]) (keeps _ _ start)
  | case2 => simp_all

end

theorem mem_bitsOf {mask : UInt64} {i : Fin 64} (set : bit mask i) : i ∈ bitsOf mask :=
  foldBits_reaches (fun _ => True) (i ∈ ·) set trivial (by simp) (by grind) (by simp)
