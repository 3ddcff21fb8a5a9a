import Testing

@testable import DocCore
@testable import DocPlan
@testable import DocSource

/// No answer, warning or error depends on a rule, on how a scan is divided, or on what spills.
struct VariantTests {
    struct Variant: CustomTestStringConvertible {
        var rules = Rule.allCases
        var split: (chunkSize: Int, threadCount: Int)?
        var spillsPast: Int?
        /// It runs only each third case, from this one on.
        var third: Int?

        var testDescription: String {
            "without \(Rule.allCases.filter { !rules.contains($0) }), split \(split.map { "\($0)" } ?? "as usual")"
                + (spillsPast.map { ", spilling past \($0)" } ?? "")
        }
    }

    /// With chunks of a few bytes, even a case's small files are read in parallel. Every case runs without any rule, so
    /// a part of them is enough to show that no rule depends on another.
    static let variants =
        Rule.allCases.enumerated().map { index, rule in
            Variant(rules: Rule.allCases.filter { $0 != rule }, third: index % 3)
        } + [
            Variant(rules: []), Variant(split: (7, 1)), Variant(split: (7, 4)), Variant(rules: [], split: (40, 2)),
            Variant(spillsPast: 1), Variant(rules: [], split: (7, 2), spillsPast: 900),
            Variant(split: (7, 3), spillsPast: 2500),
        ]

    private static let usual = LanguageCase.all.map { try? transcript(of: $0, in: Variant(), poisonsWindows: false) }

    private static func transcript(of languageCase: LanguageCase, in variant: Variant, poisonsWindows: Bool) throws
        -> String
    {
        var tuning = ScanTuning()
        (tuning.split, tuning.spillsPast, tuning.poisonsWindows) = (variant.split, variant.spillsPast, poisonsWindows)
        let scratch = try Scratch(languageCase.files)
        return try languageCase.transcript(in: scratch, monitor: Monitor(tuning: tuning)) { $0.rules = variant.rules }
            .substituting(scratch.root.path, with: "")
    }

    @Test(arguments: variants)
    func everyCaseAgrees(variant: Variant) throws {
        for (index, (languageCase, usual)) in zip(LanguageCase.all, Self.usual).enumerated()
        where variant.third.map({ $0 == index % 3 }) != false {
            let transcript = try Self.transcript(of: languageCase, in: variant, poisonsWindows: true)
            #expect(transcript == usual, "\(languageCase.testDescription): \(languageCase.statements)")
        }
    }

    @Test func aPoisonedWindowShowsWhatStillBorrowsFromIt() throws {
        let chunk = Chunk(
            text: JSONText(name: "t", content: MemoryContent(Bytes("12")), isStrict: false),
            container: .sequence(from: 0))
        try chunk.read(from: 0, until: 2)
        let borrowed = chunk.bytes(0..<2)
        chunk.poisonWindow()
        withExtendedLifetime(chunk) { #expect(borrowed.string == "??") }
    }
}
