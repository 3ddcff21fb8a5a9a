import Testing

@testable import DocCore

struct LeakTests {
    /// Tables, sources and contexts all hold the monitor, so it outlives its session if any of them does.
    @Test func noStatementOutlivesItsSession() throws {
        #expect(LanguageCase.all.count > 500)
        for languageCase in LanguageCase.all {
            weak var survivor: Monitor?
            do {
                let monitor = Monitor()
                survivor = monitor
                _ = try languageCase.transcript(in: Scratch(languageCase.files), monitor: monitor)
            }
            #expect(survivor == nil, "\(languageCase.testDescription): \(languageCase.statements)")
        }
    }
}
