"""Changes each kind of place, and prints the values that each has had. None stands for no value."""
import json
import threading

had = {name: [None] for name in ("total", "count", "text", "cell", "box.size", "slotted.left", "table['k']",
                                 "table[7]", "row[2]", "Box.made")}


def note(name, value, is_bound=True):
    had[name].append(repr(value) if is_bound else None)
    return value


class Box:
    made = note("Box.made", 0)

    def __init__(self):
        self.size = 1


class Slotted:
    __slots__ = ("left",)


def earlier_tenants():
    """The same memory will hold what is followed."""
    for number in range(20):
        table = {"k": -number}
        box = Box()
        row = [0, 0, number]
        del table, box, row


def grow(box):
    box.size = note("box.size", [1])
    box.size.append(2)
    had["box.size"][-1] += " then [1, 2]"
    box.size = note("box.size", 3)


def work(count, is_meant):
    global total
    if not is_meant:
        count += 1000
        return
    earlier_tenants()
    table = {"k": note("table['k']", 1)}
    box = Box()
    note("box.size", 1)
    row = [0, 0]
    slotted = Slotted()
    text = note("text", "a" * count)
    cell = note("cell", 0)
    for lap in range(1, 40):
        count = note("count", count + lap)
        total = note("total", total + lap)
        table[1000 + lap] = lap
        setattr(box, f"extra{lap}", lap)
        row.append(lap)
        text += "b"
        note("text", text + "")
        if lap % 13 == 0:
            table["k"] = note("table['k']", (lap, "x"))
            box.size = note("box.size", lap * 1.5)
            slotted.left = note("slotted.left", lap)
            Box.made = note("Box.made", lap)
    note("row[2]", 1)
    row.insert(0, 9)
    note("row[2]", 0)
    del table["k"]
    note("table['k']", None, False)
    table.update({7: note("table[7]", "seven"), "k": note("table['k']", None), 8: 8})
    thread = threading.Thread(target=grow, args=(box,))
    thread.start()
    thread.join()

    def bump():
        nonlocal cell
        cell = note("cell", cell + 1)

    bump()
    row[2] = note("row[2]", "last")  # the moment
    count = note("count", -1)
    table[7] = note("table[7]", 77)


total = note("total", 0)
work(5, False)
work(note("count", 2), True)
work(6, False)
earlier_tenants()
print(json.dumps(had))
