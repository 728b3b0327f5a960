import E2Verify.Bits

/-!
# Arrays of words and of bytes

Every address can be read and written, so the proofs never speak of an array's size. A size that is
chosen badly costs time or memory, and nothing else.
-/

/-- Lean stores a `Nat` below 2⁶³ in the array itself, but a `UInt64` behind a pointer. -/
structure Words where
  data : Array Nat

namespace Words

def zeros (size : Nat) : Words := ⟨Array.replicate size 0⟩

@[inline] def get (words : Words) (address : UInt32) : UInt64 :=
  if inside : address.toNat < words.data.size then words.data[address.toNat].toUInt64 else 0

/-- Writes past the end, after filling the gap with zeros. -/
@[noinline] def extend (words : Words) (address : UInt32) (value : UInt64) : Words :=
  ⟨(words.data ++ Array.replicate (address.toNat - words.data.size) 0).push value.toNat⟩

@[inline] def set (words : Words) (address : UInt32) (value : UInt64) : Words :=
  if inside : address.toNat < words.data.size then ⟨words.data.set address.toNat value.toNat⟩
  else words.extend address value

theorem get_set (words : Words) (address other : UInt32) (value : UInt64) :
    (words.set address value).get other = if other = address then value else words.get other := by
  have : value.toNat.toUInt64 = value := UInt64.ofNat_toNat
  simp only [get, set, extend, ← UInt32.toNat_inj]
  by_cases inside : address.toNat < words.data.size
  · simp only [inside, dite_true]
    grind
  · simp only [inside, dite_false, Array.getElem_push, Array.getElem_append,
      Array.getElem_replicate, apply_dite Nat.toUInt64, show (0 : Nat).toUInt64 = 0 from rfl]
    grind

/-- Adds bits to a word. -/
@[inline] def add (words : Words) (address : UInt32) (bits : UInt64) : Words :=
  words.set address (words.get address ||| bits)

theorem bit_add (words : Words) (address other bits i) :
    bit ((words.add address bits).get other) i
      ↔ bit (words.get other) i ∨ other = address ∧ bit bits i := by
  rw [add, get_set]
  split <;> simp [*]

end Words

/-- Small numbers that can only be lowered. Past the end they are all zero. -/
structure Bytes where
  data : ByteArray

namespace Bytes

/-- At least `size` copies of a byte. -/
def filled (size : Nat) (value : UInt8) : Bytes :=
  let chunk : ByteArray := ⟨Array.replicate 256 value⟩
  ⟨(size / 256 + 1).repeat (· ++ chunk) (.emptyWithCapacity (size + 256))⟩

@[inline] def get (bytes : Bytes) (address : UInt32) : UInt64 :=
  if inside : address.toNat < bytes.data.size then bytes.data[address.toNat].toUInt64 else 0

@[inline] def lower (bytes : Bytes) (address : UInt32) (value : UInt64) : Bytes :=
  if inside : address.toNat < bytes.data.size then
    ⟨bytes.data.set address.toNat (lesser bytes.data[address.toNat].toUInt64 value).toUInt8⟩
  else bytes

theorem get_lower (bytes : Bytes) (address other : UInt32) (value : UInt64) :
    ((bytes.lower address value).get other).toNat =
      if other = address then min (bytes.get other).toNat value.toNat
      else (bytes.get other).toNat := by
  obtain ⟨⟨data⟩⟩ := bytes
  simp only [get, lower, ← UInt32.toNat_inj]
  by_cases inside : address.toNat < (ByteArray.mk data).size
  · simp only [inside, dite_true]
    simp only [ByteArray.set, ByteArray.size, ByteArray.getElem_eq_getElem_data] at inside ⊢
    have := data[address.toNat].toNat_lt
    by_cases same : other.toNat = address.toNat
    · simp [same, inside]
      omega
    · simp [same, Array.getElem_set, Ne.symm same]
  · simp only [inside, dite_false]
    split <;> simp_all <;> omega

/-- The least byte. It only guides a hint, so nothing is proved about it. -/
def least (bytes : Bytes) : UInt64 :=
  bytes.data.foldl (fun least byte => lesser least byte.toUInt64) 255

end Bytes
