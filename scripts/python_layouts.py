"""Usage: python_layouts.py PYTHON...

Prints src/host/languages/python_layouts.c: where each of those interpreters keeps what Reprise reads, by
offsetof on its own headers, and what its opcodes do, by its own `opcode` module.
"""
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

# For each field of struct python_layout: the minor versions from which each spelling holds.
FIELDS: dict[str, dict[int, str]] = {
    "runtime_interpreters": {10: "_PyRuntimeState, interpreters.head"},
    "interpreter_next": {10: "PyInterpreterState, next"},
    "interpreter_threads": {10: "PyInterpreterState, tstate_head", 11: "PyInterpreterState, threads.head"},
    "told_interpreter_next": {13: "_Py_DebugOffsets, interpreter_state.next"},
    "told_interpreter_threads": {13: "_Py_DebugOffsets, interpreter_state.threads_head"},
    "thread_next": {10: "PyThreadState, next"},
    "thread_id": {10: "PyThreadState, thread_id"},
    "thread_cframe": {10: "PyThreadState, cframe", 13: ""},
    "thread_frame": {10: "PyThreadState, frame", 11: "", 13: "PyThreadState, current_frame"},
    "thread_raised": {10: "PyThreadState, curexc_type", 12: "PyThreadState, current_exception"},
    "thread_handled": {10: "PyThreadState, exc_info"},
    "handled_value": {10: "_PyErr_StackItem, exc_value"},
    "handled_previous": {10: "_PyErr_StackItem, previous_item"},
    "cframe_frame": {11: "_PyCFrame, current_frame", 13: ""},
    "cframe_previous": {10: "CFrame, previous", 11: "_PyCFrame, previous", 13: ""},
    "frame_previous": {10: "FRAME, f_back", 11: "FRAME, previous"},
    "frame_code": {10: "FRAME, f_code", 13: "FRAME, f_executable"},
    "frame_globals": {10: "FRAME, f_globals"},
    "frame_builtins": {10: "FRAME, f_builtins"},
    "frame_namespace": {10: "FRAME, f_locals"},
    "frame_instruction": {10: "FRAME, f_lasti", 11: "FRAME, prev_instr", 13: "FRAME, instr_ptr"},
    "frame_is_entry": {11: "FRAME, is_entry", 12: ""},
    "frame_owner": {12: "FRAME, owner"},
    "first_shim_owner": {12: "=FRAME_OWNED_BY_CSTACK", 14: "=FRAME_OWNED_BY_INTERPRETER"},
    "frame_slots": {10: "FRAME, f_localsplus", 11: "FRAME, localsplus"},
    "code_flags": {10: "PyCodeObject, co_flags"},
    "code_argument_count": {10: "PyCodeObject, co_argcount"},
    "code_keyword_count": {10: "PyCodeObject, co_kwonlyargcount"},
    "code_first_line": {10: "PyCodeObject, co_firstlineno"},
    "code_constants": {10: "PyCodeObject, co_consts"},
    "code_names": {10: "PyCodeObject, co_names"},
    "code_file": {10: "PyCodeObject, co_filename"},
    "code_name": {10: "PyCodeObject, co_name", 11: "PyCodeObject, co_qualname"},
    "code_lines": {10: "PyCodeObject, co_linetable"},
    "code_handlers": {11: "PyCodeObject, co_exceptiontable"},
    "code_slot_names": {10: "PyCodeObject, co_varnames", 11: "PyCodeObject, co_localsplusnames"},
    "code_slot_kinds": {11: "PyCodeObject, co_localspluskinds"},
    "code_cell_names": {10: "PyCodeObject, co_cellvars", 11: ""},
    "code_free_names": {10: "PyCodeObject, co_freevars", 11: ""},
    "code_units": {10: "PyCodeObject, co_code", 11: "PyCodeObject, co_code_adaptive"},
    "code_monitoring": {12: "PyCodeObject, _co_monitoring"},
    "monitoring_lines": {12: "_PyCoMonitoringData, lines"},
    "monitoring_opcodes": {12: "_PyCoMonitoringData, per_instruction_opcodes"},
    "function_name": {10: "PyFunctionObject, func_qualname"},
    "type_name": {10: "PyHeapTypeObject, ht_qualname"},
    "type_keys": {10: "PyHeapTypeObject, ht_cached_keys"},
    "tuple_items": {10: "PyTupleObject, ob_item"},
    "ascii_bytes": {10: "=sizeof(PyASCIIObject)"},
    "compact_bytes": {10: "=sizeof(PyCompactUnicodeObject)"},
    "exception_arguments": {10: "PyBaseExceptionObject, args"},
    "exception_traceback": {10: "PyBaseExceptionObject, traceback"},
}

# The rest of an opcode's name does not matter to struct python_layout's `roles`.
ROLES = {"RESUME": "s", "RETURN_VALUE": "r", "RETURN_CONST": "k", "YIELD_VALUE": "y", "YIELD_FROM": "Y",
         "EXTENDED_ARG": "x", "POP_TOP": "p", "PUSH_EXC_INFO": "h", "CHECK_EXC_MATCH": "m",
         "CHECK_EG_MATCH": "g", "JUMP_IF_NOT_EXC_MATCH": "M", "WITH_EXCEPT_START": "w", "RAISE_VARARGS": "R",
         "IMPORT_NAME": "i", "NOT_TAKEN": "n", "END_ASYNC_FOR": "e", "END_FOR": "E", "END_SEND": "E",
         "POP_ITER": "E", "SEND": "S", "JUMP_BACKWARD_NO_INTERRUPT": "B",
         "SETUP_FINALLY": "H", "SETUP_WITH": "H", "SETUP_ASYNC_WITH": "H", "POP_EXCEPT": "P", "RERAISE": "Q",
         "LOAD_FAST": "1", "STORE_FAST": "1", "LOAD_CONST": "1", "CACHE": "-", "RESERVED": "-"}
STAND_INS = {"INSTRUMENTED_LINE": "l", "INSTRUMENTED_INSTRUCTION": "I", "ENTER_EXECUTOR": "!"}

# The first pattern that fits an opcode's name gives its enum python_action.
ACTIONS = {
    "LOAD_FAST(_BORROW)?_LOAD_FAST(_BORROW)?": "L", "STORE_FAST_STORE_FAST": "S",
    "STORE_FAST_LOAD_FAST": "T", "LOAD_FAST.*": "l", "LOAD_(CLASS)?DEREF": "d", "LOAD_GLOBAL": "g",
    "LOAD_NAME": "n", "LOAD_CONST": "c", "LOAD_SMALL_INT": "1", "LOAD_(ATTR|METHOD|SPECIAL)": "a",
    "BINARY_SUBSCR": "i", "BINARY_OP": "b", "STORE_FAST": "s", "STORE_DEREF": "D",
    "STORE_(GLOBAL|NAME)": "N", "STORE_ATTR": "A", "STORE_SUBSCR": "I", "MAKE_CELL": "C",
    "RETURN_GENERATOR": "G", "COPY|DUP_TOP(_TWO)?": "y", "SWAP": "w", "ROT_TWO": "2", "ROT_THREE": "3",
    "ROT_FOUR": "4", "ROT_N": "W", "END_SEND": "e", "PRECALL": "p", "BUILD_(TUPLE|LIST|SET|.*MAP)": "B",
    "CALL(_FUNCTION|_METHOD)?(_KW|_EX)?|SEND|YIELD_FROM|(BEFORE|SETUP)_WITH": "k", "FOR_ITER": "f",
    "UNPACK_SEQUENCE": "u", "POP_JUMP_.*|JUMP_IF_.*_OR_POP": "t", "JUMP_(FORWARD|BACKWARD.*|ABSOLUTE)": "j",
    "RETURN_VALUE": "r", "RETURN_CONST": "K", "YIELD_VALUE": "Y", "RAISE_VARARGS|RERAISE": "R",
    "(BINARY|INPLACE)_.*(DIVIDE|MODULO)": "/",
    "(BINARY|INPLACE|UNARY|FORMAT|BUILD)_.*|(COMPARE|IS|CONTAINS)_OP|TO_BOOL|CONVERT_VALUE|GET_ITER": "o",
    "IMPORT_NAME|MAKE_FUNCTION|LIST_TO_TUPLE|CALL_INTRINSIC_.|LOAD_(SUPER_ATTR|FROM_.*)|UNPACK_EX|"
    "GET_(AWAITABLE|AITER|YIELD_FROM_ITER)|CHECK_.*|MATCH_CLASS|BEFORE_ASYNC_WITH|ASYNC_GEN_WRAP": "m",
}

# How an argument adds to the effect on the stack, by the letters of enum python_scale.
SCALES: dict[str, Callable[[int], int]] = {
    ".": lambda argument: 0, "+": lambda argument: argument, "-": lambda argument: -argument,
    "=": lambda argument: -2 * argument, "b": lambda argument: argument % 2,
    "B": lambda argument: -(argument % 2), "4": lambda argument: -(argument >> 2 & 1),
    "f": lambda argument: -bin(argument & 15).count("1"), "x": lambda argument: sum(divmod(argument, 256)),
}

DESCRIBE = """
import dis, json, opcode, sys, sysconfig
names = getattr(dis, "_all_opname", opcode.opname)[:256]
families = getattr(opcode, "_specializations", {})
bases = {name: base for base in families for name in families[base]}
caches = getattr(opcode, "_inline_cache_entries", {})
if not isinstance(caches, dict):
    caches = dict(zip(opcode.opname, caches))
def effect(number, argument, jump):
    takes = number >= opcode.HAVE_ARGUMENT or sys.version_info >= (3, 13)
    return dis.stack_effect(number, argument if takes else None, jump=jump)
effects = {name: [[argument, effect(number, argument, False), effect(number, argument, True)]
                  for argument in ((2, 3) if name == "BUILD_SLICE" else (2, 3, 4, 7, 257))]
           for name, number in opcode.opmap.items() if number < 256 and "INSTRUMENTED" not in name}
json.dump({"effects": effects,
           "minor": sys.version_info[1], "include": sysconfig.get_path("include"), "names": names,
           "bases": bases, "caches": caches, "relative": [opcode.opname[each] for each in opcode.hasjrel],
           "absolute": [opcode.opname[each] for each in opcode.hasjabs]}, sys.stdout)
"""


def offsets(minor: int, include: str) -> list[str]:
    headers = ["Python.h", "frameobject.h", "internal/pycore_runtime.h", "internal/pycore_interp.h"]
    headers += ["internal/pycore_frame.h"] * (minor > 10) + ["internal/pycore_interpframe.h"] * (minor > 13)
    lines = ["#define Py_BUILD_CORE", *(f"#include <{header}>" for header in headers), "#include <stddef.h>",
             f"#define FRAME {'_PyInterpreterFrame' if minor > 10 else 'PyFrameObject'}", "int main(void) {"]
    for field, spellings in FIELDS.items():
        if spelling := spellings.get(max((since for since in spellings if since <= minor), default=0)):
            value = spelling[1:] if spelling.startswith("=") else f"offsetof({spelling})"
            lines.append(f'printf(".{field} = %d,\\n", (int){value});')
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "offsets")
        subprocess.run(["cc", "-xc", "-", f"-I{include}", f"-I{include}/internal", "-o", program],
                       input="\n".join([*lines, "}"]), text=True, check=True)
        return subprocess.check_output([program], text=True).splitlines()


def base_of(name: str, facts: dict[str, Any]) -> str:
    return str(facts["bases"].get(name, name)).removeprefix("INSTRUMENTED_")


def role_of(name: str, facts: dict[str, Any]) -> str:
    base = base_of(name, facts)
    if name.startswith("<"):
        return "-"
    if "__" in name:
        return "2"
    if name in STAND_INS:
        return STAND_INS[name]
    if base in ROLES:
        return ROLES[base]
    if base in facts["relative"]:
        return "b" if "BACKWARD" in base else "f"
    return "a" if base in facts["absolute"] else "."


def action_of(name: str, facts: dict[str, Any]) -> str:
    return next((ACTIONS[pattern] for pattern in ACTIONS if re.fullmatch(pattern, base_of(name, facts))), ".")


def effect_of(name: str, facts: dict[str, Any]) -> tuple[str, str, str]:
    """Its letters in `effects`, `scales` and `jump_effects`."""
    base = base_of(name, facts)
    samples = facts["effects"].get(base, [[0, 0, 0]])
    if facts["minor"] == 11 and base in ("PRECALL", "CALL"):  # The compiler pretends that the first one pops.
        samples = [[each, *[-1 - each if base == "CALL" else 0] * 2] for each, _, _ in samples]
    for letter, scale in SCALES.items():
        if len(constants := {effect - scale(argument) for argument, effect, _ in samples}) == 1:
            return chr(ord("m") + constants.pop()), letter, chr(ord("m") + samples[0][2] - samples[0][1])
    sys.exit(f"no scale fits the effect of {name}")


def quoted(field: str, letters: str) -> list[str]:
    rows = [f'    "{letters[start:start + 64]}"' for start in range(0, len(letters), 64)]
    return [f".{field} =", *rows[:-1], rows[-1] + ","]


def layout(python: str) -> str:
    facts = json.loads(subprocess.check_output([python, "-c", DESCRIBE]))
    names = facts["names"]
    caches = [facts["caches"].get(base_of(name, facts), 0) for name in names]
    lines = [f".minor = {facts['minor']},", *offsets(facts["minor"], facts["include"]),
             *quoted("roles", "".join(role_of(name, facts) for name in names)),
             *quoted("caches", "".join(chr(ord("0") + count) for count in caches)),
             *quoted("actions", "".join(action_of(name, facts) for name in names))]
    effects = zip(*(effect_of(name, facts) for name in names))
    for field, letters in zip(("effects", "scales", "jump_effects"), effects):
        lines += quoted(field, "".join(letters))
    return "    {\n" + "".join(f"        {line}\n" for line in lines) + "    },\n"


def main(pythons: list[str]) -> None:
    if not pythons:
        sys.exit(__doc__)
    print("/* Made by scripts/python_layouts.py. `make test-python` checks it. */\n"
          '#include "host/languages/python_layouts.h"\n\n/* clang-format off */\n'
          "const struct python_layout python_layouts[] = {\n" + "".join(map(layout, pythons)),
          end="    {0},\n};\n")


if __name__ == "__main__":
    main(sys.argv[1:])
