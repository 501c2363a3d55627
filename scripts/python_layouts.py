"""Usage: python_layouts.py PYTHON...

Prints src/host/languages/python_layouts.c: where each of those interpreters keeps what Reprise reads, by
offsetof on its own headers, and what its opcodes do, by its own `opcode` module.
"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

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
    "code_file": {10: "PyCodeObject, co_filename"},
    "code_name": {10: "PyCodeObject, co_name", 11: "PyCodeObject, co_qualname"},
    "code_lines": {10: "PyCodeObject, co_linetable"},
    "code_handlers": {11: "PyCodeObject, co_exceptiontable"},
    "code_slot_names": {10: "PyCodeObject, co_varnames", 11: "PyCodeObject, co_localsplusnames"},
    "code_slot_kinds": {11: "PyCodeObject, co_localspluskinds"},
    "code_cell_names": {10: "PyCodeObject, co_cellvars", 11: ""},
    "code_free_names": {10: "PyCodeObject, co_freevars", 11: ""},
    "code_units": {10: "PyCodeObject, co_code", 11: "PyCodeObject, co_code_adaptive"},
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

DESCRIBE = """
import dis, json, opcode, sys, sysconfig
names = getattr(dis, "_all_opname", opcode.opname)[:256]
families = getattr(opcode, "_specializations", {})
bases = {name: base for base in families for name in families[base]}
caches = getattr(opcode, "_inline_cache_entries", {})
if not isinstance(caches, dict):
    caches = dict(zip(opcode.opname, caches))
json.dump({"minor": sys.version_info[1], "include": sysconfig.get_path("include"), "names": names,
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
    if name in ("INSTRUMENTED_LINE", "INSTRUMENTED_INSTRUCTION", "ENTER_EXECUTOR"):
        return "!"
    if base in ROLES:
        return ROLES[base]
    if base in facts["relative"]:
        return "b" if "BACKWARD" in base else "f"
    return "a" if base in facts["absolute"] else "."


def quoted(field: str, letters: str) -> list[str]:
    rows = [f'    "{letters[start:start + 64]}"' for start in range(0, len(letters), 64)]
    return [f".{field} =", *rows[:-1], rows[-1] + ","]


def layout(python: str) -> str:
    facts = json.loads(subprocess.check_output([python, "-c", DESCRIBE]))
    names = facts["names"]
    caches = [facts["caches"].get(base_of(name, facts), 0) for name in names]
    lines = [f".minor = {facts['minor']},", *offsets(facts["minor"], facts["include"]),
             *quoted("roles", "".join(role_of(name, facts) for name in names)),
             *quoted("caches", "".join(chr(ord("0") + count) for count in caches))]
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
