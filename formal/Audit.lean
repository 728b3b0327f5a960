import Lean
import Main

/-!
# What the proof and the program rest on

`lake env lean Audit.lean` prints the axioms of the theorems, and fails if anything in e2verify uses
another than Lean's standard three. It also fails if any of e2verify's definitions is compiled from
anything but the text that the proofs speak of.
-/

open Lean

#check @check_sound
#print axioms check_sound
#check @parts_sound
#print axioms parts_sound

run_meta do
  let environment ← getEnv
  let mut audited : Nat := 0
  for module in environment.header.moduleNames, contents in environment.header.moduleData do
    unless module = `Main || module.getRoot = `E2Verify do continue
    for constant in contents.constants do
      let name := constant.name
      for used in ← collectAxioms name do
        unless used ∈ [``propext, ``Classical.choice, ``Quot.sound] do
          throwError "{name} rests on the axiom {used}"
      if constant.isUnsafe || isExtern environment name
          || (Compiler.getImplementedBy? environment name).isSome then
        throwError "{name} is not compiled from its definition"
      audited := audited + 1
  if audited = 0 then throwError "nothing was audited"
  logInfo m!"{audited} declarations use only the standard axioms"
