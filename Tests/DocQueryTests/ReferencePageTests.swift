import Foundation
import Testing

@testable import DocBase
@testable import DocCore
@testable import DocEngine
@testable import DocPlan
@testable import DocSource
@testable import DocTools

struct ReferencePageTests {
    private static let topics = Help.sections.flatMap(\.topics)

    private func output(of statements: String) throws -> String {
        let scratch = try Scratch.withExamples()
        var options = SessionOptions()
        (options.format, options.stateFolder, options.cacheFolder) = (.jsonl, scratch.root.path, scratch.root.path)
        let host = RecordingHost()
        let session = try Session(folder: scratch.folder.path, options: options, monitor: Monitor(), host: host)
        try session.readStoreFile()
        do {
            try session.parseWhole([Script(name: "example", text: statements)]).forEach(session.run)
        } catch is ExitRequest {}
        try session.finish()
        #expect(host.warnings == [])
        return host.output.bytes().string.split(whereSeparator: \.isNewline).joined(separator: " ")
    }

    /// The end-to-end tests have the servers, the signals, the terminals and the editors that these four need.
    @Test(
        arguments: topics.filter { !["download", "watch", "browse", "edit"].contains($0.name) }.map {
            ($0.example, $0.result)
        })
    func anExampleGivesItsResult(example: String, result: String?) throws {
        let output = try output(of: example)
        #expect(result.map { $0 == output } ?? !output.isEmpty, "it prints \(output)")
    }

    /// The library has no database drivers.
    @Test(arguments: Subject.all.flatMap(\.examples).filter { !$0.contains("://") && !$0.contains(".sqlite") })
    func aSubjectsExampleRuns(example: String) throws {
        #expect(try output(of: example + "; print 1").hasSuffix("1"))
    }

    @Test func damagedExamplesGetErrorsWithAPlace() throws {
        let scratch = try Scratch.withExamples()
        var maker = TextGenerator(seed: 1)
        for topic in Self.topics {
            for _ in 0..<20 {
                let text = maker.damaged(topic.example)
                try StatementProperties.parsesOrExplains(text)
                try StatementProperties.runsOrExplains(text, in: scratch.folder.path)
            }
        }
    }

    @Test func thePageIsCurrent() throws {
        let file = Scratch.project.appending(path: "docs/reference.md")
        if Environment["DOCSHELL_UPDATE_DOCS"] != nil { try Data(page.utf8).write(to: file) }
        let isCurrent = try String(contentsOf: file, encoding: .utf8) == page
        #expect(isCurrent, "docs/reference.md is stale: run `make docs`")
    }

    private var page: String {
        func code(_ text: String?) -> String {
            text.flatMap { $0.isEmpty ? nil : $0.contains("`") ? "`` \($0) ``" : "`\($0)`" } ?? ""
        }
        let headings = ["reading": "Reading stages", "writing": "Writing stages", "statements": "Statements"]
        let tables = Help.sections.map { title, topics in
            let rows = topics.map { topic in
                let cells = [code(topic.usage), topic.summary, code(topic.example), code(topic.result)]
                return "| " + cells.map { $0.substituting("|", with: "\\|") }.joined(separator: " | ") + " |\n"
            }
            return
                "\n## \(headings[title] ?? "Functions: \(title)")\n\n| Form | Meaning | Example | Prints |\n| --- | --- | --- | --- |\n"
                + rows.joined()
        }
        return """
            # Reference

            <!-- Made from the declarations by `make docs`. -->

            Every stage, statement and function. `help NAME` shows the same at the prompt, and
            [the language](language.md) has the rules that they share. The examples run on [examples/data](../examples/data)
            with `-o jsonl`; a space in a result stands for a line break.

            In a form, E is an expression, N a number, F a field, K a key to group by, C a collection, and PATH a field that
            may be nested. X is a place to read from, or the documents to write. Square brackets mark what is optional.

            """ + tables.joined()
    }
}
