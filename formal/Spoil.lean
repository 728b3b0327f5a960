import E2Verify.Program.Reading

/-!
# Spoiled hints, for the tests

`e2spoil FILE...` checks each file's claims with the true hints, and with each of several spoiled
ones. It prints a line for each: the file, the spoiler's name and `true` or `false`. The theorem
says that a false claim never passes. This shows it for the compiled code.
-/

def onRoutes (spoil : Route → Route) (hints : Hints) : Hints :=
  { hints with route := fun start size => spoil (hints.route start size) }

def onSteps (spoil : Step → Step) : Hints → Hints :=
  onRoutes fun route => { route with steps := route.steps.map spoil }

def onBlocks (spoil : Block → Block) : Hints → Hints :=
  onSteps fun step => { step with blocks := step.blocks.map spoil }

def onShapes (spoil : Shape → Shape) : Hints → Hints :=
  onSteps fun step => { step with shape := spoil step.shape }

def onTests (spoil : Test → Test) : Hints → Hints :=
  onSteps fun step => { step with
    x := spoil step.x, y := spoil step.y
    frozen := step.frozen.map spoil, far := step.far.map spoil }

def withoutLowest (mask : UInt64) : UInt64 := mask &&& (mask - 1)

def spoilers (P : Problem) : List (String × (Hints → Hints)) := [
  ("none", id),
  -- Each of these would lose fillings if nothing checked it.
  ("one-start", fun hints => { hints with route := fun _ => hints.route 0 }),
  ("other-arcs", fun hints => { hints with arc := (hints.arc · + 1) }),
  ("lost-step", onRoutes fun route => { route with steps := route.steps.dropLast }),
  ("repeated-step", onRoutes fun route =>
    { route with steps := route.steps ++ route.steps.take 1 }),
  ("used-piece", onRoutes fun route =>
    { route with memory := route.memory.set 2 (withoutLowest (route.memory.get 2)) }),
  ("false-copies", onBlocks ({ · with copies := ~~~1 })
    ∘ onRoutes ({ · with copies := fun _ => ~~~1 })),
  ("lost-candidate", onBlocks fun block => { block with present := withoutLowest block.present }),
  ("nothing-matches", onBlocks ({ · with matchY := .zeros 0 })),
  ("no-rise", onSteps ({ · with gain := 0 })),
  ("all-late", onTests ({ · with late := true })),
  ("wrong-side", onTests fun test => { test with shift := (test.shift + 8) % 32 }),
  ("doubled-tests", onSteps fun step => { step with far := step.y :: step.frozen ++ step.far }),
  ("lost-axis", onShapes fun shape => { shape with axes := shape.axes.drop 1 }),
  ("lost-digit", onShapes fun shape =>
    { shape with axes := shape.axes.map fun axis => { axis with digits := axis.digits.drop 1 } }),
  -- These only cost time, so a true claim still passes.
  ("harmless-shortage", fun hints => { hints with shortage := some ⟨P.freeCells, P.pool.take 1⟩ }),
  ("harmless-overlap", onShapes ({ · with rowKey := [], rowBase := 0, strideX := 0 })),
  ("harmless-sizes", onShapes ({ · with rowsSize := 0, needsSize := 0 })),
  ("harmless-grades", onShapes ({ · with topGrade := 1 })),
  ("harmless-units", fun hints => { hints with units := fun _ => 3, enough := fun _ _ => false })]

def main (files : List String) : IO Unit := do
  for file in files do
    let document ← IO.ofExcept (readDocument (← IO.FS.readBinFile file))
    for { claim, plan } in document.entries do
      let hints := chooseHints claim plan 1
      for (name, spoil) in spoilers claim.problem do
        IO.println s!"{file} {name} {checkPart claim (spoil hints) ⟨0, 1⟩}"
