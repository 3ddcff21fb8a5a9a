import DocBase
import DocCore
import DocEngine
import DocOutput
import DocSyntax

/// The text of `help` and the tables of the reference, from the declarations.
package enum Help {
    /// The declared topics, by heading.
    package static var sections: [(title: String, topics: [Topic])] {
        [
            ("reading", StageDeclaration.reading.map(\.topic)), ("writing", StageDeclaration.writing.map(\.topic)),
            ("statements", StatementDeclaration.all.map(\.topic)),
        ]
            + Catalog.functionFamilies.map { ($0.name, $0.topics) }
    }

    static var topicNames: [String] {
        ["stages", "functions"] + Subject.all.map(\.name) + sections.flatMap { [$0.title] + $0.topics.map(\.name) }
    }

    package static func text(on topic: String?, width: Int) throws -> String {
        let width = min(max(width, 40), 100)
        guard let asked = topic?.lowercased() else { return overview(width: width) }
        let topic = !topicNames.contains(asked) && topicNames.contains(asked + "s") ? asked + "s" : asked
        let titles =
            topic == "stages"
            ? ["reading", "writing"] : topic == "functions" ? Catalog.functionFamilies.map(\.name) : [topic]
        let subjects = Subject.all.filter { $0.name == topic || $0.aliases.contains(topic) }.map {
            $0.text(width: width)
        }
        let lists = sections.filter { titles.contains($0.title) }.map {
            list($0.topics, withExamples: titles.count == 1 && topic != "statements", width: width)
        }
        let entries = sections.flatMap(\.topics).filter { $0.name == topic }.map { entry($0, width: width) }
        guard case let parts = subjects + entries + lists, !parts.isEmpty else {
            throw Diagnostic(
                "there is no help on `\(topic)`",
                hint: topic.nearest(among: topicNames).map { "did you mean `\($0)`?" } ?? "`help` lists the topics")
        }
        return parts.joined(separator: "\n\n")
    }

    package static func paragraph(_ text: String, indent: Int = 0, width: Int) -> String {
        Display.wrapped(text, to: width - indent).map { String(repeating: " ", count: indent) + $0 }.joined(
            separator: "\n")
    }

    private static func entry(_ topic: Topic, width: Int) -> String {
        let result = topic.result.flatMap { $0.isEmpty ? nil : "\n" + paragraph($0, indent: 4, width: width) } ?? ""
        return
            "\(topic.usage)\n\(paragraph(topic.summary, indent: 4, width: width))\n    doc> \(topic.example)\(result)"
    }

    private static func list(_ topics: [Topic], withExamples: Bool, width: Int) -> String {
        topics.map {
            withExamples ? entry($0, width: width) : "\($0.usage)\n\(paragraph($0.summary, indent: 4, width: width))"
        }.joined(separator: withExamples ? "\n\n" : "\n")
    }

    private static func overview(width: Int) -> String {
        func row(_ label: String, _ words: [String]) -> String {
            Display.padded(label, to: 12) + paragraph(words.joined(separator: " "), indent: 12, width: width).trimmed
        }
        let examples = [
            "users where isActive sort registered desc limit 5", "posts select title, authorId->name",
            "users count by address.city chart",
            #"users where id == 7 update age += 1"#,
        ]
        return
            (["A query is a collection and then stages. Tab completes; Ctrl-D leaves."] + examples.map { "    " + $0 }
            + [""]
            + sections.prefix(3).map { row($0.title, $0.topics.map(\.name)) }
            + [
                row("functions", Catalog.functionFamilies.map(\.name)), row("subjects", Subject.all.map(\.name)),
                "", "`help WORD` explains any of these, as in `help sort` or `help dates`.",
            ]).joined(separator: "\n")
    }
}
