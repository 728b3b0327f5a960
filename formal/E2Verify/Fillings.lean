import Std.Data.HashSet
import E2Verify.Statement

/-!
# Fillings, cell by cell

Two checks need no search: that a result's board is a filling with the stated breaks, and Hall's
test, which shows that a problem has no filling at all.
-/

namespace Problem
variable (P : Problem)

def freeCells : List Nat := (List.range P.cells.size).filter (P.cell · = .free)

/-- The pieces that are on no frozen cell. -/
def pool : List Nat :=
  let frozen := Std.HashSet.ofList <| P.cells.toList.filterMap fun
    | .frozen p => some p.piece
    | _ => none
  (List.range P.pieces.size).filter (!frozen.contains ·)

instance (p q) : Decidable (P.Alike p q) := by unfold Alike; infer_instance

/-- The placement puts the rim right on this cell, obeys its rules, and is not pinned elsewhere. -/
def Fits (c : Nat) (p : Placement) : Prop :=
  (∀ side, P.colour p side = 0 ↔ P.outward c side)
  ∧ (∀ pin ∈ P.pins, P.cell pin.cell = .free →
      if pin.cell = c then P.Alike p pin.placement else p.piece ≠ pin.placement.piece)
  ∧ ∀ ban ∈ P.bans, ban.cell = c → ¬P.Alike p ban.placement

instance (c p) : Decidable (P.Fits c p) := by unfold Fits; infer_instance

variable {P} {f : Filling} {c : Nat}

theorem mem_freeCells : c ∈ P.freeCells ↔ P.cell c = .free := by
  grind [freeCells, cell]

theorem mem_pool {piece} : piece ∈ P.pool ↔
    piece < P.pieces.size ∧ ∀ d p, P.cell d = .frozen p → piece ≠ p.piece := by
  have onBoard (p) : Cell.frozen p ∈ P.cells ↔ ∃ d, P.cell d = .frozen p := by
    rw [Array.mem_iff_getElem?]
    refine exists_congr fun d => ?_
    rw [cell, Array.getD_eq_getD_getElem?]
    cases P.cells[d]? <;> simp
  simp only [pool, List.mem_filter, List.mem_range, Std.HashSet.contains_ofList,
    List.contains_eq_mem, Bool.not_eq_true', decide_eq_false_iff_not, List.mem_filterMap,
    Array.mem_toList_iff]
  refine and_congr_right fun _ => ⟨fun absent d p frozen same => ?_, ?_⟩
  · exact absent ⟨.frozen p, (onBoard p).2 ⟨d, frozen⟩, by simp [same]⟩
  · rintro absent ⟨_ | _ | p, member, ⟨⟩⟩
    obtain ⟨d, frozen⟩ := (onBoard p).1 member
    exact absent d p frozen rfl

theorem IsFilling.inPool (filling : P.IsFilling f) (free : P.cell c = .free) :
    (f c).piece ∈ P.pool :=
  mem_pool.2 ⟨filling.inSet c free, fun d p => filling.notFrozen c d p free⟩

theorem IsFilling.fits (filling : P.IsFilling f) (free : P.cell c = .free) : P.Fits c (f c) := by
  refine ⟨fun side => filling.rim c side free, fun pin member pinFree => ?_, ?_⟩
  · have := filling.pins pin member pinFree
    have := filling.once c pin.cell free pinFree
    grind [Alike]
  · rintro ban member rfl
    exact filling.bans ban member free

end Problem

/-! ## The result's own board -/

def Witness.filling (witness : Witness) : Filling :=
  fun c => (witness.board.getD c none).getD ⟨0, 0⟩

/-- The witness is the board of some filling. -/
def Witness.isFilling (witness : Witness) (P : Problem) : Bool :=
  let f := witness.filling
  let pool := P.pool
  let cells := P.freeCells
  P.board f = witness.board ∧ ∀ c ∈ cells,
    (f c).piece ∈ pool ∧ P.Fits c (f c) ∧ ∀ d ∈ cells, (f c).piece = (f d).piece → c = d

def Witness.ok (witness : Witness) (P : Problem) : Bool :=
  witness.isFilling P && P.breaks witness.filling = witness.breaks

theorem Witness.ok_sound {witness : Witness} {P} (ok : witness.ok P) :
    ∃ f, P.IsFilling f ∧ P.board f = witness.board ∧ P.breaks f = witness.breaks := by
  simp only [Witness.ok, isFilling, Bool.and_eq_true, decide_eq_true_eq, Problem.mem_freeCells,
    Problem.mem_pool] at ok
  obtain ⟨⟨board, cells⟩, breaks⟩ := ok
  refine ⟨witness.filling, ?_, board, breaks⟩
  exact {
    inSet := fun c free => (cells c free).1.1
    notFrozen := fun c d p free => (cells c free).1.2 d p
    once := fun c d free => (cells c free).2.2 d
    rim := fun c side free => (cells c free).2.1.1 side
    pins := fun pin member free => by simpa using (cells _ free).2.1.2.1 pin member free
    bans := fun ban member free => (cells _ free).2.1.2.2 ban member rfl }

/-! ## Hall's test -/

/-- Some free cells, and fewer pieces, which include all that fit any of those cells. -/
structure Shortage where
  cells : List Nat
  pieces : List Nat

def Shortage.ok (shortage : Shortage) (P : Problem) : Bool :=
  let pool := P.pool
  shortage.pieces.length < shortage.cells.length ∧ shortage.cells.Nodup ∧ ∀ c ∈ shortage.cells,
    P.cell c = .free ∧ ∀ piece ∈ pool, ∀ turns, P.Fits c ⟨piece, turns⟩ → piece ∈ shortage.pieces

theorem pigeonhole {pigeons holes : List Nat} (distinct : pigeons.Nodup)
    (housed : pigeons ⊆ holes) : pigeons.length ≤ holes.length := by
  induction pigeons generalizing holes with
  | nil => simp
  | cons pigeon pigeons rest =>
    have := rest (holes := holes.erase pigeon) (by grind) (by grind)
    have := List.length_pos_of_mem (housed (.head _))
    grind

theorem Shortage.ok_sound {shortage : Shortage} {P f} (ok : shortage.ok P) : ¬P.IsFilling f := by
  intro filling
  simp only [Shortage.ok, decide_eq_true_eq] at ok
  obtain ⟨fewer, distinct, cells⟩ := ok
  have used := @pigeonhole (shortage.cells.map (f · |>.piece)) shortage.pieces
    (List.pairwise_map.2 <| distinct.imp_of_mem fun a b different same =>
      different (filling.once _ _ (cells _ a).1 (cells _ b).1 same))
    fun _ placed => by
      obtain ⟨c, member, rfl⟩ := List.mem_map.1 placed
      obtain ⟨free, fitting⟩ := cells c member
      exact fitting _ (filling.inPool free) _ (filling.fits free)
  rw [List.length_map] at used
  omega
