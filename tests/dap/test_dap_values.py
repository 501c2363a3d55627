"""Variables of C++ and Rust."""

from editing import EditingTest


class ValuesTest(EditingTest):
    def check(self, expected: dict[str, str]) -> None:
        found = self.values()
        self.maxDiff = None
        self.assertEqual({name: found[name] for name in expected}, expected)

    def test_cpp(self) -> None:
        self.open_program("containers.cpp", "-std=c++17", at="start")
        self.go_to("filled")
        self.check({
            "text": '"a string too long to be kept inside"',
            "bits": "size=3 {true, false, true}",
            "people": 'size=1 {{{x = 1, y = 2}, name = "Ada"}}',
            "ages": 'size=3 {"a": 1, "b": 2, "c": 3}',
            "hashed": "size=1 {4: 0.5}",
            "words": 'size=2 {"x", "y"}',
            "reference": 'size=2 {"x", "y"}',
            "pair": "{5, 6}",
            "null": "nullptr",
            "some": "9",
            "none": "nullopt",
        })
        found = self.children()
        self.assertRegex(found["shared"]["value"], r'^0x\w+ \(use count 1\) -> "shared"$')
        self.assertEqual(self.values(found["unique"]), {"x": "3", "y": "4"})
        self.assertEqual(found["many"]["indexedVariables"], 100000)
        self.assertEqual(self.values(found["many"], start=99998, count=5), {"[99998]": "7", "[99999]": "8"})
        self.assertEqual(self.values(found["many"])["..."], "90000 more")
        self.assertEqual(self.values(found["ages"]), {'["a"]': "1", '["b"]': "2", '["c"]': "3"})
        self.assertEqual([int(each) for each in self.values(found["ordered"]).values()], list(range(300)))
        self.assertEqual([int(each) for each in self.values(found["queue"]).values()], list(range(300))[::-1])
        name = self.children(self.children(found["people"])["[0]"])["name"]
        self.assertEqual((name["value"], self.value(name["evaluateName"])), ('"Ada"', '"Ada"'))

        self.assertEqual(self.walk("stepIn", 1) + self.walk("next", 1), ["doomed", "caught"])
        self.request("setExceptionBreakpoints", filters=["throw"])
        self.assertEqual(self.move("reverseContinue")["text"], "C++ throw")
        self.assertEqual([frame["name"] for frame in self.frames()[1:]], ["fail", "pass", "main"])
        self.request("setExceptionBreakpoints", filters=[])
        self.go_to("caught")
        self.assertEqual(self.walk("stepBack", 2)[-1], "filled")

    def test_rust(self) -> None:
        self.open_program("containers.rs")
        self.request("setExceptionBreakpoints", filters=["panic"])
        self.assertEqual(self.move("reverseContinue")["text"], "Rust panic")
        own = [frame for frame in self.frames() if frame["presentationHint"] == "normal"][0]
        self.assertEqual((own["name"], own["line"]), ("containers::main", self.line("panic")))
        self.assertEqual(self.walk("stepBack", 1), ["filled"])
        self.check({
            "text": '"héllo"',
            "numbers": "size=3 [1, 2, 3]",
            "slice": "size=2 [2, 3]",
            "word": '"word"',
            "some": 'Some("in")',
            "none": "None",
            "boxed": "(4, true)",
            "shape": "Circle {radius: 2}",
            "counted": '(strong count 1) ["a"]',
            "set": "size=1 [6]",
            "ring": "size=3 [2, 3, 1]",
        })
        found = self.children()
        self.assertEqual(self.values(found["table"]), {f"[{key}]": str(key * key) for key in range(50)})
        self.assertEqual(self.values(found["some"]), {"0": '"in"'})
        self.assertEqual(self.values(found["boxed"]), {"0": "4", "1": "true"})
