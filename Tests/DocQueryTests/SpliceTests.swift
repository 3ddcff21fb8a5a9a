import Testing

struct SpliceTests {
    @Test func aRewrittenDocumentHoldsTheNewValue() throws {
        for seed in 0..<1000 {
            var maker = TextGenerator(seed: seed)
            try SpliceProperties.rewriteGivesTheValue(Array(maker.value().utf8), Array(maker.value().utf8))
        }
    }

    @Test func aListThatIsShuffledAndEditedHoldsTheNewValue() throws {
        for seed in 0..<2000 {
            var maker = TextGenerator(seed: seed)
            func pick(_ count: Int) -> Int { maker.number(below: count) }
            func text(_ list: [(id: Int, n: Int)]) -> [UInt8] {
                let items = list.map { #"{"id":\#($0.id), "n": [\#($0.n)]}"# + ["", " /* c */", " // c\n"][pick(3)] }
                return Array(("[" + items.joined(separator: [", ", ",\n  "][pick(2)]) + "]").utf8)
            }
            let old = (0..<pick(5)).map { _ in (id: pick(6), n: pick(2)) }
            var new = old.filter { _ in pick(4) > 0 }.map { (id: $0.id, n: $0.n + pick(2)) }
            for _ in 0..<pick(3) { new.insert((pick(8), pick(2)), at: pick(new.count + 1)) }
            if !new.isEmpty, pick(2) == 0 { new.swapAt(0, pick(new.count)) }
            try SpliceProperties.rewriteGivesTheValue(text(old), text(new))
        }
    }

    @Test(arguments: ["\n\t", "\r\n\r\r", " ", "//c\r", "/**/ "])
    func linesWithNoDocumentYet(text: String) throws {
        try SpliceProperties.tableEditsKeepTheRest(
            Array(text.utf8), deleting: 0, appending: Array("2".utf8), isLines: true)
    }

    @Test(arguments: ["3[1]", "3[1] 4", "3[1]{} 4", "{}{}[]\n5"])
    func valuesThatTouchStayApart(text: String) throws {
        for mask: UInt8 in 0..<16 {
            for new in ["", "1"] {
                try SpliceProperties.tableEditsKeepTheRest(
                    Array(text.utf8), deleting: mask, appending: Array(new.utf8), isLines: true)
            }
        }
    }

    @Test func aCarriageReturnAloneEndsALine() throws {
        try SpliceProperties.tableEditsKeepTheRest(
            Array("[2,2 //c\r]".utf8), deleting: 0, appending: Array("1".utf8), isLines: false)
    }

    @Test(arguments: [false, true])
    func insertsAndDeletesKeepTheRest(isLines: Bool) throws {
        for seed in 0..<1000 {
            var maker = TextGenerator(seed: seed)
            let text = isLines ? maker.lines(count: seed % 5) : maker.list(count: seed % 5, depth: 2)
            let mask = UInt8(seed % 2 * maker.number(below: 16))
            let new = seed % 3 == 0 ? "" : maker.value(depth: 2)
            try SpliceProperties.tableEditsKeepTheRest(
                Array(text.utf8), deleting: mask, appending: Array(new.utf8), isLines: isLines)
        }
    }
}
