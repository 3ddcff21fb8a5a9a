import Testing

struct SpliceTests {
    @Test func aRewrittenDocumentHoldsTheNewValue() throws {
        for seed in 0..<1000 {
            var maker = TextGenerator(seed: seed)
            try SpliceProperties.rewriteGivesTheValue(Array(maker.value().utf8), Array(maker.value().utf8))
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
