"""Values in a replay, both as the replay process collects them and as they are read at a moment. tests/values
compares every kind of value with gdb's."""

import re

from asking import AskingTest

EXPRESSIONS = ["*parcel", "parcel->label", "parcel->next->sides[side]", "scale * parcel->weight", "total",
               "(int)errno", "parcel->sides[0]@side + 1"]


class ValuesTest(AskingTest):
    def prepare(self, optimisation: str) -> str:
        library = self.compile("parcels.c", optimisation, "-DLIBRARY", "-shared", "-fPIC", name="library.so")
        return self.record(self.compile("parcels.c", optimisation, str(library)))

    def test_logged_values_are_those_of_print_and_of_gdb(self) -> None:
        for optimisation in "-O0", "-O2":
            self.prepare(optimisation)
            flags = [word for text in EXPRESSIONS for word in ("-e", text)]
            rows = self.ask("log", "weigh", *flags, "--if", 'parcel->label == "first" && side > 0')
            self.assertEqual([row["values"]["(int)errno"] for row in rows], ["1", "2"])
            moment, values = rows[-1]["moment"], rows[-1]["values"]
            for text in EXPRESSIONS:
                self.assertEqual(self.ask("print", text, "--at", moment)["value"], values[text])
            printed = self.in_gdb(*(f"print {text}" for text in EXPRESSIONS), flags=["--at", moment])
            self.assertEqual(re.findall(r"^\$\d+ = (.*)$", printed, re.MULTILINE), list(values.values()))

    def test_a_library_has_its_thread_locals_and_the_executable_its_copied_variables(self) -> None:
        output = self.prepare("-O0")
        rows = self.ask("log", "print_counts", "-e", "counted", "-e", "copied")
        self.assertEqual(["|".join(row["values"].values()) for row in rows], output.split())

    def test_bad_expressions_are_refused(self) -> None:
        self.prepare("-O0")
        for text, complaint in ("parcel->", "column 9"), ("parcel->lable", "did you mean `label`"):
            self.assertIn(complaint, self.ask_text("log", "weigh", "-e", text, status=2).stderr)
