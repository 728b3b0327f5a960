import E2Verify.Tables

/-!
# The search

A depth-first search along a route. It tries only the candidates that the step's rows allow and
whose piece is unused, and of several copies of a piece only the first. It changes its memory in
place, and puts each piece back when it returns.

The proof follows one filling. A node *leads* to it if the cells filled so far have its looks, and
the unused pieces can give its looks to the rest. Such a node has a child that leads to it as well.
So the search cannot rule out a node that leads to a filling.
-/

/-! ## The options of a node -/

/-- Where a node looks in a step's tables. It is the same for all blocks. -/
structure Lookup where
  /-- The digits that face the tests `x` and `y`. -/
  (x y : UInt32)
  /-- The rows for candidates that pass both tests, only one of them, or neither. -/
  (both onlyX onlyY neither : UInt32)

@[inline] def Stage.lookup (stage : Stage) (looks : Looks) (spare : UInt64) : Lookup :=
  let { x, y, .. } := stage.step
  let key := stage.key looks
  { x := x.wire.read looks
    y := y.wire.read looks
    both := stage.row key spare
    onlyX := stage.row key (pay y.late spare)
    onlyY := stage.row key (pay x.late spare)
    neither := stage.row key (pay y.late (pay x.late spare)) }

/-- The candidates of a block that the rows allow. -/
@[inline] def Stage.allowed (stage : Stage) (lookup : Lookup) (block : Block) : UInt64 :=
  let passX := block.matchX.get lookup.x
  let passY := block.matchY.get lookup.y
  let row (address : UInt32) := stage.rows.get (address + block.column)
  select passX (select passY (row lookup.both) (row lookup.onlyX))
    (select passY (row lookup.onlyY) (row lookup.neither))

/-- The unused pieces, without those that are copies of an unused piece just below. -/
@[inline] def Block.firstCopies (block : Block) (unused : UInt64) : UInt64 :=
  unused &&& ~~~((unused <<< 1) &&& block.copies)

/-- Puts a candidate on the step's cell. `unused` is what the memory holds for its group. -/
@[inline] def Step.place (step : Step) (block : Block) (i : Fin 64) (unused : UInt64)
    (memory : Words) : Words :=
  (memory.set step.address (block.look i)).set block.group (unused &&& ~~~onlyBit i)

/-! ## The search itself -/

/-- A fuel of 0 says that the search found a filling, and 1 that it ran out. -/
@[inline] def Words.fuel (memory : Words) : UInt64 := memory.get 0

/-- Tries the options of one block. `descend` searches the steps after this one. -/
@[inline] def Stage.tryBlock (stage : Stage) (descend : UInt64 → Words → Words) (lookup : Lookup)
    (spare : UInt64) (memory : Words) (block : Block) : Words :=
  let unused := memory.get block.group
  let options := stage.allowed lookup block &&& block.firstCopies unused
  -- Most blocks have no option, and this saves them a call.
  if options = 0 then memory else
  foldBits (state := memory) (mask := options) fun memory i =>
    let left := stage.step.afterTests memory.get (block.look i) spare
    if left = 0 then memory
    else (descend left (stage.step.place block i unused memory)).set block.group unused

def search : @& List Stage → UInt64 → Words → Words
  | [], _, memory => memory.set 0 0
  | stage :: rest, spare, memory =>
    let fuel := memory.fuel
    if fuel ≤ 1 then memory else
    let spare := rise stage.step.gain spare
    let lookup := stage.lookup memory.get spare
    stage.step.blocks.foldl (stage.tryBlock (search rest) lookup spare) (memory.set 0 (fuel - 1))

/-! ## Units of work -/

structure Node where
  /-- The steps still to take. -/
  stages : List Stage
  spare : UInt64
  memory : Words

/-- The fuel that is left after searching below this node. -/
def Node.run (node : Node) (fuel : UInt64) : UInt64 :=
  (search node.stages node.spare (node.memory.set 0 fuel)).fuel

/-- Fuel for some thousands of years. -/
def endlessFuel : UInt64 := 0x4000000000000000

/-- A whole search finds no filling. -/
def Node.ruledOut (node : Node) : Bool := 1 < node.run endlessFuel

/-- The nodes that the search would visit next. A node with no step left stands for itself. -/
def Node.children (node : Node) : List Node :=
  match node.stages with
  | [] => [node]
  | stage :: rest =>
    let memory := node.memory
    let spare := rise stage.step.gain node.spare
    stage.step.blocks.flatMap fun block =>
      let unused := memory.get block.group
      let options :=
        stage.allowed (stage.lookup memory.get spare) block &&& block.firstCopies unused
      (bitsOf options).filterMap fun i =>
        let left := stage.step.afterTests memory.get (block.look i) spare
        if left = 0 then none else some ⟨rest, left, stage.step.place block i unused memory⟩

/-- Replaces nodes by their children, breadth first, until there are `wanted` of them, or until
`effort` is spent. `count` is the number of nodes in `waiting` and `next` together. -/
def splitNodes (wanted : Nat) : (effort count : Nat) → (waiting next : List Node) → List Node
  | 0, _, waiting, next => waiting ++ next
  | _, _, [], [] => []
  | effort + 1, count, [], next => splitNodes wanted effort count next []
  | effort + 1, count, node :: waiting, next =>
    if wanted ≤ count ∨ node.stages.isEmpty then node :: waiting ++ next else
    let children := node.children
    splitNodes wanted effort (count - 1 + children.length) waiting (children ++ next)

/-! ## What the search expects of its route -/

def Step.wires (step : Step) : List Wire :=
  step.tests.map (·.wire) ++ step.shape.rowKey.map (·.wire)

def Block.Ok (block : Block) (step : Step) (copies : UInt32 → UInt64) : Prop :=
  (block.group % 2 = 0 ∧ block.group ≠ 0) ∧ block.copies = copies block.group
  -- A candidate passes a test against its own digit.
  ∧ (∀ i ∈ bitsOf block.present, bit (block.matchX.get (digit (block.look i) step.x.shift)) i
      ∧ bit (block.matchY.get (digit (block.look i) step.y.shift)) i)
  -- A copy can do just what the piece below it can.
  ∧ ∀ i ∈ bitsOf block.copies,
      bit block.present i = bit block.present (i - 1) ∧ block.look i = block.look (i - 1)

instance (block : Block) (step copies) : Decidable (block.Ok step copies) := by
  unfold Block.Ok; infer_instance

/-- Each step reads only cells that are filled by then. `copies` gives the copies in each group. -/
def wellFormed (copies : UInt32 → UInt64) : List Step → Bool
  | [] => true
  | step :: rest =>
    let unfilled := addressesOf (step :: rest)
    step.address % 2 = 1 && (∀ wire ∈ step.wires, wire.address % 2 = 1 ∧ wire.address ∉ unfilled)
      && (∀ block ∈ step.blocks, block.Ok step copies) && wellFormed copies rest

theorem wellFormed_cons {copies step rest} : wellFormed copies (step :: rest) ↔
    step.address % 2 = 1
    ∧ (∀ wire ∈ step.wires, wire.address % 2 = 1 ∧ wire.address ∉ addressesOf (step :: rest))
    ∧ (∀ block ∈ step.blocks, block.Ok step copies) ∧ wellFormed copies rest := by
  simp only [wellFormed, Bool.and_eq_true, decide_eq_true_eq, and_assoc]

theorem wellFormed_mem {copies steps step} (formed : wellFormed copies steps)
    (member : step ∈ steps) :
    step.address % 2 = 1 ∧ ∀ block ∈ step.blocks, block.Ok step copies := by
  induction steps <;> grind [wellFormed_cons]

/-! ## Copies of pieces -/

/-- Different unused pieces can give these steps their looks. -/
def Completes (looks : Looks) (unused : Slot → Prop) : List Step → Prop
  | [] => True
  | step :: rest => ∃ slot, unused slot ∧ step.Offers slot (looks step.address)
    ∧ Completes looks (fun other => unused other ∧ other ≠ slot) rest

/-- Pieces may be exchanged for others that can do the same. -/
theorem Completes.rename {looks steps} {unused other : Slot → Prop} (rename : Slot → Slot)
    (completes : Completes looks unused steps) (injective : ∀ a b, rename a = rename b → a = b)
    (serves : ∀ step ∈ steps, ∀ slot look, step.Offers slot look → unused slot →
      other (rename slot) ∧ step.Offers (rename slot) look) : Completes looks other steps := by
  induction steps generalizing unused other with
  | nil => trivial
  | cons step rest later =>
    obtain ⟨slot, free, offers, completes⟩ := completes
    obtain ⟨free, offers⟩ := serves step (by simp) _ _ offers free
    exact ⟨_, free, offers, later completes (by grind)⟩

theorem offers_copy {copies step group} {i j : Fin 64} (ok : ∀ b ∈ step.blocks, b.Ok step copies)
    (copy : bit (copies group) i) (below : j.val + 1 = i.val) (look) :
    step.Offers (group, i) look ↔ Step.Offers step (group, j) look := by
  have : j = i - 1 := by omega
  refine exists_congr fun block => and_congr_right fun member => and_congr_right fun same => ?_
  obtain ⟨-, listed, -, alike⟩ := ok block member
  obtain ⟨present, looks⟩ := alike i (mem_bitsOf (by rw [listed, same]; exact copy))
  simp only [this, present, looks]

/-- If the filling uses a later copy here, then it can as well use the first that is unused. -/
theorem Completes.firstCopy {looks copies step rest} {memory : Words}
    (formed : wellFormed copies (step :: rest))
    (completes : Completes looks (fun slot => bit (memory.get slot.1) slot.2) (step :: rest)) :
    ∃ block ∈ step.blocks, ∃ i, bit block.present i ∧ block.look i = looks step.address
      ∧ bit (block.firstCopies (memory.get block.group)) i
      ∧ Completes looks (fun s => bit (memory.get s.1) s.2 ∧ s ≠ (block.group, i)) rest := by
  obtain ⟨⟨group, i⟩, unused, offers, completes⟩ := completes
  induction index : i.val using Nat.strongRecOn generalizing i with | _ _ lower =>
  obtain ⟨block, member, rfl, present, own⟩ := id offers
  by_cases first : bit (block.firstCopies (memory.get block.group)) i
  · exact ⟨block, member, i, present, own, first, completes⟩
  have ok := (wellFormed_cons.1 formed).2.2.1
  simp [Block.firstCopies, show bit (memory.get block.group) i from unused,
    (ok block member).2.1] at first
  obtain ⟨j, below, alsoUnused⟩ := bit_shiftLeft_one first.1
  refine lower j (by omega) j alsoUnused ((offers_copy ok first.2 below _).1 offers) ?_ rfl
  let swap (slot : Slot) : Slot :=
    if slot = (block.group, j) then (block.group, i)
    else if slot = (block.group, i) then (block.group, j) else slot
  refine completes.rename swap (by grind) fun later member slot look offers free => ?_
  have := offers_copy (wellFormed_mem formed (.tail _ member)).2 first.2 below look
  grind

/-! ## Following a filling -/

structure Node.Leads (node : Node) (looks : Looks) (copies : UInt32 → UInt64) : Prop where
  formed : wellFormed copies (stepsOf node.stages)
  guides : Guides looks node.stages
  agrees : ∀ address, address % 2 = 1 → address ∉ addressesOf (stepsOf node.stages) →
    node.memory.get address = looks address
  completes :
    Completes looks (fun slot => bit (node.memory.get slot.1) slot.2) (stepsOf node.stages)
  survives : Survives looks (stepsOf node.stages) node.spare

/-- Two memories differ at most in their fuel, and in cells that are not filled yet. -/
def SameNode (stages : List Stage) (before after : Words) : Prop :=
  ∀ address ≠ 0, address ∉ addressesOf (stepsOf stages) → after.get address = before.get address

theorem SameNode.ofFuel (stages memory fuel) : SameNode stages memory (memory.set 0 fuel) := by
  simp +contextual [SameNode, Words.get_set]

theorem group_not_cell {copies steps} {group : UInt32} (formed : wellFormed copies steps)
    (even : group % 2 = 0) : group ∉ addressesOf steps := fun taken => by
  obtain ⟨step, member, rfl⟩ := List.mem_map.1 taken
  exact absurd ((wellFormed_mem formed member).1.symm.trans even) (by decide)

theorem Node.Leads.ofSame {stages spare memory other looks copies}
    (leads : Node.Leads ⟨stages, spare, memory⟩ looks copies)
    (same : SameNode stages memory other) : Node.Leads ⟨stages, spare, other⟩ looks copies := by
  refine { leads with agrees := fun address odd filled => ?_, completes := ?_ }
  · exact (same address (by rintro rfl; cases odd) filled).trans (leads.agrees address odd filled)
  · refine leads.completes.rename id (by simp)
      fun step member slot look offers unused => ⟨?_, offers⟩
    obtain ⟨block, listed, group, -⟩ := offers
    obtain ⟨even, nonzero⟩ := group ▸ ((wellFormed_mem leads.formed member).2 block listed).1
    simpa [same _ nonzero (group_not_cell leads.formed even)] using unused

section
variable {stage : Stage} {rest : List Stage} {spare : UInt64} {memory : Words} {looks : Looks}
  {copies : UInt32 → UInt64}

theorem Node.Leads.read (leads : Node.Leads ⟨stage :: rest, spare, memory⟩ looks copies) {wire}
    (member : wire ∈ stage.step.wires) : wire.read memory.get = wire.read looks := by
  obtain ⟨odd, filled⟩ := (wellFormed_cons.1 leads.formed).2.1 wire member
  exact congrArg (digit · _) (leads.agrees _ odd filled)

theorem Node.Leads.lookup (leads : Node.Leads ⟨stage :: rest, spare, memory⟩ looks copies) :
    stage.lookup memory.get = stage.lookup looks := by
  have key : indexOf stage.step.shape.rowKey (·.read memory.get)
      = indexOf stage.step.shape.rowKey (·.read looks) :=
    indexOf_congr fun term member => .inr (leads.read (by grind [Step.wires]))
  funext spare
  simp only [Stage.lookup, Stage.key, key,
    leads.read (wire := stage.step.x.wire) (by simp [Step.wires, Step.tests]),
    leads.read (wire := stage.step.y.wire) (by simp [Step.wires, Step.tests])]

theorem Node.Leads.afterTests (leads : Node.Leads ⟨stage :: rest, spare, memory⟩ looks copies) :
    stage.step.afterTests memory.get = stage.step.afterTests looks := by
  funext own left
  simp only [Step.afterTests_eq, chargeAll_eq]
  refine List.foldl_rel (r := Eq) rfl fun test member _ _ same => ?_
  simp only [same, Test.charge, Test.fails, leads.read (wire := test.wire) (by grind [Step.wires])]

/-- The rows allow each candidate that has the filling's look. -/
theorem Node.Leads.allowed (leads : Node.Leads ⟨stage :: rest, spare, memory⟩ looks copies)
    {block i} (member : block ∈ stage.step.blocks) (present : bit block.present i)
    (own : block.look i = looks stage.step.address) :
    bit (stage.allowed (stage.lookup looks (rise stage.step.gain spare)) block) i := by
  have inRows := leads.guides.1 _ leads.survives block member i present own
  obtain ⟨passX, passY⟩ :=
    ((wellFormed_cons.1 leads.formed).2.2.1 block member).2.2.1 i (mem_bitsOf present)
  simp only [own] at passX passY
  simp only [Step.afterXY, Test.charge_eq, Test.fails, bne_iff_ne, ne_eq, ite_not] at inRows
  generalize rise stage.step.gain spare = spare at *
  have := toNat_pay stage.step.x.late spare
  have := toNat_pay stage.step.y.late spare
  have := toNat_pay stage.step.y.late (pay stage.step.x.late spare)
  simp only [Stage.allowed, Stage.lookup, bit_select]
  -- A test that the masks call failed has failed, so the row's spare is at least the true one.
  split <;> split <;> refine inRows _ ?_ <;> grind

/-- A node that leads to a filling has a child that does. That child is an option, and stays one in
any memory that the search of its siblings may leave behind. -/
theorem Node.Leads.child (leads : Node.Leads ⟨stage :: rest, spare, memory⟩ looks copies) :
    ∃ block ∈ stage.step.blocks, ∃ i,
      let unused := memory.get block.group
      let spare := rise stage.step.gain spare
      bit (stage.allowed (stage.lookup memory.get spare) block &&& block.firstCopies unused) i
      ∧ ∀ other, SameNode (stage :: rest) memory other →
        let left := stage.step.afterTests other.get (block.look i) spare
        left ≠ 0 ∧ Node.Leads ⟨rest, left, stage.step.place block i unused other⟩ looks copies := by
  obtain ⟨block, member, i, present, own, first, completes⟩ :=
    leads.completes.firstCopy leads.formed
  refine ⟨block, member, i, by simp [leads.lookup, leads.allowed member present own, first], ?_⟩
  intro other same
  have now := leads.ofSame same
  obtain ⟨odd, -, ok, formed⟩ := wellFormed_cons.1 leads.formed
  have even := (ok block member).1.1
  have survives := leads.survives.2
  simp only [now.afterTests, own]
  refine ⟨fun dead => by simpa [dead] using survives.alive,
    formed, leads.guides.2, ?_, ?_, survives⟩
  · intro address isOdd filled
    have := now.agrees address isOdd
    simp only [Step.place, Words.get_set, addressesOf, stepsOf] at *
    grind
  · refine completes.rename id (by simp) fun step listed slot look offers unused => ⟨?_, offers⟩
    obtain ⟨later, inStep, group, -⟩ := offers
    obtain ⟨even, nonzero⟩ := group ▸ ((wellFormed_mem formed listed).2 later inStep).1
    have := same _ nonzero (group_not_cell leads.formed even)
    simp only [Step.place, Words.get_set, id]
    grind [bit_and, bit_not, bit_onlyBit]

end

/-! ## The search does not rule out a node that leads to a filling -/

/-- The search leaves the node as it was, and once it has stopped it stays stopped. -/
def Restores (stages : List Stage) (before after : Words) : Prop :=
  SameNode stages before after ∧ (before.fuel ≤ 1 → after.fuel ≤ 1)

theorem Restores.refl (stages memory) : Restores stages memory memory := ⟨fun _ _ _ => rfl, id⟩

theorem Restores.trans {stages a b c} (first : Restores stages a b) (second : Restores stages b c) :
    Restores stages a c := by
  grind [Restores, SameNode]

section
variable {stage : Stage} {rest : List Stage} {copies : UInt32 → UInt64} {block : Block}
  (formed : wellFormed copies (stepsOf (stage :: rest))) (member : block ∈ stage.step.blocks)
include formed member

theorem group_same {before after} (same : SameNode (stage :: rest) before after) :
    after.get block.group = before.get block.group :=
  have ⟨even, nonzero⟩ := ((wellFormed_cons.1 formed).2.2.1 block member).1
  same _ nonzero (group_not_cell formed even)

theorem fuel_putBack (memory : Words) (unused) :
    (memory.set block.group unused).fuel = memory.fuel := by
  have := ((wellFormed_cons.1 formed).2.2.1 block member).1.2
  simp [Words.fuel, Words.get_set, this.symm]

theorem fuel_place (memory : Words) (i unused) :
    (stage.step.place block i unused memory).fuel = memory.fuel := by
  have : stage.step.address ≠ 0 := fun zero => by cases zero ▸ (wellFormed_cons.1 formed).1
  rw [Step.place, fuel_putBack formed member]
  simp [Words.fuel, Words.get_set, this.symm]

/-- Placing a piece, searching on and putting it back restores the node. -/
theorem child_restores {first memory after : Words} {i}
    (before : Restores (stage :: rest) first memory)
    (below : Restores rest (stage.step.place block i (first.get block.group) memory) after) :
    Restores (stage :: rest) first (after.set block.group (first.get block.group)) := by
  refine ⟨fun address nonzero filled => ?_, fun stopped => ?_⟩
  · have := before.1 address nonzero filled
    have := below.1 address nonzero
    simp only [Step.place, Words.get_set, addressesOf, stepsOf] at *
    grind
  · rw [fuel_putBack formed member]
    exact below.2 (by rw [fuel_place formed member]; exact before.2 stopped)

theorem tryBlock_restores {descend} (below : ∀ spare m, Restores rest m (descend spare m))
    (lookup spare memory) :
    Restores (stage :: rest) memory (stage.tryBlock descend lookup spare memory block) := by
  simp only [Stage.tryBlock]
  split
  · exact .refl ..
  refine foldBits_keeps (Restores (stage :: rest) memory) (.refl ..) fun _ _ before => ?_
  split
  · exact before
  · exact child_restores formed member before (below ..)

end

theorem search_restores {copies} {stages : List Stage} (formed : wellFormed copies (stepsOf stages))
    (spare memory) : Restores stages memory (search stages spare memory) := by
  induction stages generalizing spare memory with
  | nil => exact ⟨.ofFuel _ _ _, by simp [search, Words.fuel, Words.get_set]⟩
  | cons stage rest later =>
    rw [search]
    split
    · exact .refl ..
    refine foldl_keeps (Restores _ memory) ⟨.ofFuel _ _ _, by grind⟩ ?_
    exact fun _ _ member before =>
      before.trans (tryBlock_restores formed member (later (wellFormed_cons.1 formed).2.2.2) ..)

theorem search_stops {looks copies stages spare memory}
    (leads : Node.Leads ⟨stages, spare, memory⟩ looks copies) :
    (search stages spare memory).fuel ≤ 1 := by
  induction stages generalizing spare memory with
  | nil => simp [search, Words.fuel, Words.get_set]
  | cons stage rest later =>
    rw [search]
    split
    · assumption
    obtain ⟨block, member, i, option, child⟩ := leads.child
    have formed := leads.formed
    have below := search_restores (wellFormed_cons.1 formed).2.2.2
    -- The loop over the blocks comes to that child's block,
    refine foldl_reaches (Restores (stage :: rest) memory) (·.fuel ≤ 1) member
      ⟨.ofFuel _ _ _, by grind⟩
      (fun _ _ member before => before.trans (tryBlock_restores formed member below ..))
      (fun _ _ member => (tryBlock_restores formed member below ..).2) fun first before => ?_
    -- and the loop over that block's options comes to the child.
    simp only [Stage.tryBlock, group_same formed member before.1]
    rw [if_neg fun none => by simp only [none, bit_zero, Bool.false_eq_true] at option]
    refine foldBits_reaches (Restores (stage :: rest) memory) (·.fuel ≤ 1) option before
      (fun _ _ before => ?_) (fun _ _ stopped => ?_) fun other before => ?_
    · split
      · exact before
      · exact child_restores formed member before (below ..)
    · split
      · exact stopped
      · rw [fuel_putBack formed member]
        exact (below ..).2 (by rwa [fuel_place formed member])
    · obtain ⟨alive, leads⟩ := child other before.1
      rw [if_neg alive, fuel_putBack formed member]
      exact later leads

theorem Node.Leads.not_ruledOut {node : Node} {looks copies} (leads : node.Leads looks copies) :
    ¬node.ruledOut := by
  have fuelled := leads.ofSame (.ofFuel _ _ endlessFuel)
  exact fun ruledOut => UInt64.not_lt.2 (search_stops fuelled) (of_decide_eq_true ruledOut)

theorem Node.Leads.children {node : Node} {looks copies} (leads : node.Leads looks copies) :
    ∃ child ∈ node.children, child.Leads looks copies := by
  obtain ⟨_ | ⟨stage, rest⟩, spare, memory⟩ := node
  · exact ⟨_, .head _, leads⟩
  obtain ⟨block, member, i, option, child⟩ := leads.child
  obtain ⟨alive, leads⟩ := child memory fun _ _ _ => rfl
  exact ⟨_, List.mem_flatMap.2 ⟨block, member,
    List.mem_filterMap.2 ⟨i, mem_bitsOf option, if_neg alive⟩⟩, leads⟩

theorem splitNodes_leads {looks copies wanted effort count waiting next}
    (leads : ∃ node ∈ waiting ++ next, node.Leads looks copies) :
    ∃ node ∈ splitNodes wanted effort count waiting next, node.Leads looks copies := by
  fun_induction splitNodes wanted effort count waiting next with
  | case1 | case2 | case4 => exact leads
  | case3 _ _ _ _ later => exact later (by simpa using leads)
  | case5 _ _ node waiting next _ children later =>
    obtain ⟨leader, member, leads⟩ := leads
    rcases List.mem_cons.1 member with rfl | member
    · obtain ⟨child, member, leads⟩ := leads.children
      exact later ⟨child, by simp [children, member], leads⟩
    · exact later ⟨leader, by rcases List.mem_append.1 member with h | h <;> simp [h], leads⟩
