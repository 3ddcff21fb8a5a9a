import DocBase
import DocCore

/// What help, completion and the reference say of one stage, statement or function.
package struct Topic: Sendable {
    package let name: String
    package let usage: String
    package let summary: String
    /// Statements that work on the example data. The tests run them.
    package let example: String
    /// What the example prints as `jsonl`, with spaces for line breaks; nil where that varies or is long.
    package let result: String?

    /// Without a name, that is the usage's first word.
    package init(name: String? = nil, _ usage: String, _ summary: String, _ example: String, _ result: String? = nil) {
        self.name = name ?? String(usage[..<(usage.utf8.firstIndex(of: .space) ?? usage.endIndex)])
        self.usage = usage
        self.summary = summary
        self.example = example
        self.result = result
    }
}
