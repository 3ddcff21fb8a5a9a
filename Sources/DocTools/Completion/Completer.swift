import DocBase
import DocCore
import DocEngine
import DocOutput
import DocSyntax

/// One way to go on typing.
package struct Completion {
    package let text: String
    /// Its type, or what kind of word it is.
    package let detail: String
    /// What follows it when it is the only choice.
    package var ending: String = ""
}

package struct Completions {
    /// The end of the text, which a choice replaces.
    package let typed: String
    package let choices: [Completion]
}

/// Finds what may come at the cursor: the parser says of what kind, and samples of the data give the names.
struct Completer {
    let text: UnfinishedText
    let sampler: Sampler

    func choices() -> [Completion] {
        if text.namesFile { return matching(paths()) }
        let script = Script(name: "", text: text.before + CursorNotes.word + text.closers)
        let expectations = Parser.notes(
            on: script, functions: sampler.catalog.functions, namesFile: sampler.catalog.namesFile
        ).expectations
        var ranked: [Int: [Completion]] = [:]
        for (what, frames) in expectations.sorted(by: { Self.order(of: $0.what) < Self.order(of: $1.what) }) {
            ranked[rank(of: what), default: []] += matching((try? choices(for: what, in: frames)) ?? [])
        }
        var seen: Set<String> = []
        return ranked.filter { !$0.value.isEmpty }.min { $0.key < $1.key }?.value.filter {
            seen.insert($0.text).inserted
        } ?? []
    }

    /// Choices are offered only where none of a lower rank matches, so that the user's own names come first.
    private func rank(of expectation: CursorNotes.Expectation) -> Int {
        switch expectation {
        case .value: 0
        case .collection, .field, .member, .descendant: 1
        case .statement, .keyword("not"): 2
        case .function: 3
        case .keyword, .stage, .comparison, .topic: text.typed.isEmpty || text.before.last != " " ? 2 : 1
        }
    }

    /// Within a rank: a stage's own words, then stages, then operators.
    private static func order(of expectation: CursorNotes.Expectation) -> Int {
        switch expectation {
        case .comparison, .keyword("and"), .keyword("or"): 2
        case .stage: 1
        default: 0
        }
    }

    private func matching(_ choices: [Completion]) -> [Completion] {
        func bare(_ word: String) -> Substring { word.drop { "`\"'".contains($0) } }
        let possible = choices.filter { !text.isString || $0.text.hasPrefix("\"") }
        let exact = possible.filter { bare($0.text).hasPrefix(bare(text.typed)) }
        return exact.isEmpty
            ? possible.filter { bare($0.text).lowercased().hasPrefix(bare(text.typed).lowercased()) } : exact
    }

    private func choices(for expectation: CursorNotes.Expectation, in frames: [CursorNotes.Frame]) throws
        -> [Completion]
    {
        func words(_ words: [String], _ detail: String) -> [Completion] {
            words.filter { $0.utf8.first?.isLetter == true }.map { Completion(text: $0, detail: detail, ending: " ") }
        }
        // Outside a stage an operator is rarely what comes next.
        if Self.order(of: expectation) == 2, frames.isEmpty, text.typed.isEmpty { return [] }
        switch expectation {
        case .keyword(let word): return words([word], "keyword")
        case .comparison:
            return Comparison.allCases.map { Completion(text: $0.rawValue, detail: "operator", ending: " ") }
        case .statement: return words(StatementDeclaration.all.map(\.name), "statement")
        case .topic: return words(Help.topicNames, "topic")
        case .stage(let pipeline): return words(Self.stages(after: pipeline), "stage")
        case .collection:
            return sampler.catalog.names(readLimit: Catalog.glanceLimit).map {
                Completion(text: Names.quoted($0.name), detail: "collection")
            }
        case .field: return try fields(of: sampler.documents(in: frames).last ?? Sample())
        case .member(let base): return try fields(of: sampler.sample(base, in: sampler.documents(in: frames)))
        case .descendant(let base):
            var holders = try sampler.sample(base, in: sampler.documents(in: frames)).values
            for value in holders {
                try value.forEachDescendant {
                    if $1.isObject || $1.isList { holders.append($1) }
                }
            }
            return fields(of: Sample(values: holders))
        case .function:
            let variables = sampler.variables.sorted { $0.key < $1.key }.map {
                Completion(text: "$" + $0, detail: $1.value.kind.rawValue)
            }
            return variables + sampler.catalog.functions.map { Completion(text: $0.name + "(", detail: "function") }
                + words(Names.reserved, "keyword")
        case .value(let other):
            // A bare word that has been started is a field's or a function's name.
            guard text.typed.isEmpty || text.isString || text.typed.utf8.first?.isDigit == true else { return [] }
            return try sampler.sample(other, in: sampler.documents(in: frames)).commonValues.map {
                Completion(
                    text: Display.escaped($0.value.json.string), detail: $0.count > 1 ? "×\($0.count)" : "", ending: " "
                )
            }
        }
    }

    private static func stages(after pipeline: Pipeline) -> [String] {
        guard pipeline.effect == nil else { return [] }
        let isStored = pipeline.stages.allSatisfy(\.traits.isStillStored)
        let writing = StageDeclaration.writing.filter {
            isStored && (pipeline.stages.isEmpty || !$0.takesWholeCollection)
        }
        return (StageDeclaration.reading + writing).map(\.name)
    }

    /// A name with control characters cannot be typed.
    private func fields(of sample: Sample) -> [Completion] {
        sample.fields.filter { Display.escaped($0.name) == $0.name }.map { name, sample in
            let isPlainAfterDot =
                text.before.last == "." && name.hasPrefix("$") && Names.isVariable(String(name.dropFirst()))
            return Completion(text: isPlainAfterDot ? name : Names.quoted(name), detail: sample.typeName)
        }
    }

    private func paths() -> [Completion] {
        let typed = String(text.typed.dropFirst())
        let written = typed.lastIndex(of: "/").map { String(typed[...$0]) } ?? ""
        let folder = Paths.join(sampler.catalog.workspace.folder, written)
        return Paths.entries(of: folder).filter { !$0.hasPrefix(".") || typed.hasPrefix(written + ".") }.map { name in
            let status = FileStatus(path: Paths.join(folder, name))
            let quoted = Display.escaped(Value(written + name).json.string)
            guard status?.isFolder != true else { return Completion(text: quoted.dropLast() + "/", detail: "folder") }
            return Completion(text: quoted, detail: status?.size.byteSize ?? "", ending: " ")
        }
    }
}
