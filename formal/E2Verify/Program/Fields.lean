import Lean.Data.Json.Parser

/-! # Reading JSON and its fields, with one line for whatever is wrong -/

open Lean (Json)

/-- The error is the reason why a file cannot be checked. -/
abbrev Reading := Except String

def require (condition : Bool) (reason : String) : Reading Unit :=
  unless condition do throw reason

/-- Lean's parser recurses once for each bracket and expands each exponent in full, so a damaged
file could crash it. No saved result comes near these limits. -/
def safeToParse (bytes : ByteArray) : Bool := Id.run do
  let mut (depth, inString, escaped, exponent) := (0, false, false, none)
  for byte in bytes do
    let char := Char.ofUInt8 byte
    if inString then
      inString := escaped || char != '"'
      escaped := !escaped && char == '\\'
    else
      inString := char == '"'
      if char == '[' || char == '{' then depth := depth + 1
      if char == ']' || char == '}' then depth := depth - 1
      if char == 'e' || char == 'E' then exponent := some 0
      else if char.isDigit then exponent := exponent.map (10 * · + (char.toNat - '0'.toNat))
      else if char != '+' && char != '-' then exponent := none
      if 100 < depth || exponent.any (1000 < ·) then return false
  return true

def parseDocument (bytes : ByteArray) : Reading Json := do
  let some text := String.fromUTF8? bytes | throw "the file is not UTF-8 text"
  let text := (text.dropPrefix "\uFEFF").copy
  require (safeToParse bytes)
    "the file is damaged: its JSON is nested too deeply or has a huge exponent"
  match Json.parse text with
  | .ok document@(.obj _) => return document
  | .ok _ => throw "the file is not a saved result: it holds no JSON object"
  | .error reason =>
    let lines := (text.splitOn "\n").filter (!·.trimAscii.isEmpty)
    require (!(lines.length > 1 && (Json.parse lines.head!).isOk))
      "the file is a batch of results; put each of its lines in a file of its own"
    throw s!"the file is damaged, or is not JSON ({reason})"

namespace Lean.Json

/-- An absent field reads as null. -/
def field (document : Json) (name : String) : Json := document.getObjValD name

def has (document : Json) (name : String) : Bool := (document.getObjVal? name).isOk

/-- Null and an empty list state nothing. -/
def isBlank : Json → Bool
  | .null => true
  | .arr items => items.isEmpty
  | _ => false

/-- The names of the fields that state something. -/
def statedFields : Json → List String
  | .obj fields => fields.toList.filterMap fun (name, value) => if value.isBlank then none else name
  | _ => []

end Lean.Json

def damaged {α : Type} (name expected : String) : Reading α :=
  throw s!"the file is damaged: `{name}` must be {expected}"

def readNat (name : String) (value : Json) : Reading Nat :=
  match value.getNat? with
  | .ok number => return number
  | .error _ => damaged name "made of whole numbers, none of them negative"

def readBelow (name : String) (limit : Nat) (value : Json) : Reading Nat := do
  let number ← readNat name value
  if number < limit then return number else damaged name s!"made of numbers below {limit}"

def readList {α : Type} (name : String) (item : Json → Reading α) : Json → Reading (Array α)
  | .arr items => items.mapM item
  | _ => damaged name "a list"

def readExactly {α : Type} (name : String) (size : Nat) (item : Json → Reading α) (value : Json) :
    Reading (Vector α size) := do
  let items ← readList name item value
  if right : items.size = size then return ⟨items, right⟩
  else damaged name s!"a list of {size} items, and has {items.size}"

def readOptional {α : Type} (read : Json → Reading α) (value : Json) : Reading (Option α) :=
  if value.isNull then return none else some <$> read value
