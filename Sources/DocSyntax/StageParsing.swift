import DocBase
import DocCore
import DocSource

extension Parser {
    /// Stages call one another, so their number is bounded.
    private static var stageLimit: Int { 500 }

    func parsePipeline(allowsEffect: Bool) throws -> Pipeline {
        try parseStages(after: startsFromClause ? parseFrom() : parseExpression(), allowsEffect: allowsEffect)
    }

    func parseStages(after source: Expression, allowsEffect: Bool) throws -> Pipeline {
        var pipeline = Pipeline(source: source)
        while true {
            let isPiped = take("|", continuing: true)
            guard isPiped || (current.word != nil && current.word != "else") else { return pipeline }
            offer(.stage(after: pipeline))
            let stage = try within(.results(pipeline)) { try parseStage(after: pipeline) }
            try check(stage, after: pipeline, allowsEffect: allowsEffect)
            if case .validate(let schema) = stage.kind {
                pipeline.stages.append(Stage(kind: .invalid(schema), name: stage.name, span: stage.span))
            }
            pipeline.stages.append(stage)
        }
    }

    private func parseStage(after pipeline: Pipeline) throws -> Stage {
        guard let word = current.word else { throw expected("a stage") }
        guard let declaration = StageDeclaration.named(word) else {
            var hint = SyntaxHints.hint(for: current, before: following)
            hint =
                hint
                ?? word.nearest(among: StageDeclaration.all.map(\.name) + Comparison.allCases.map(\.rawValue)).map {
                    "did you mean `\($0)`?"
                }
            if pipeline.stages.isEmpty, case .collection(let first) = pipeline.source.kind {
                hint =
                    hint ?? first.nearest(among: StatementDeclaration.all.map(\.name)).map { "did you mean `\($0)`?" }
            }
            if pipeline.stages.isEmpty, case .collection(let first) = pipeline.source.kind,
                ["browse", "edit"].contains(first)
            {
                hint = "the stage comes after the collection: \(Names.quoted(word)) \(first)"
            }
            throw failure(
                "there is no stage `\(word)`",
                hint: hint ?? "`help stages` lists them; a name with spaces needs backticks")
        }
        let start = currentSpan
        advanceOverKeyword()
        do {
            return Stage(kind: try declaration.parse(self), name: word, span: start.through(previousSpan))
        } catch var diagnostic as Diagnostic where diagnostic.hints.isEmpty {
            diagnostic.hints = ["write \(declaration.topic.usage)"]
            throw diagnostic
        }
    }

    private func check(_ stage: Stage, after pipeline: Pipeline, allowsEffect: Bool) throws {
        func refuse(_ message: String, hint: String?) -> Diagnostic { .syntax(message, at: stage.span, hint: hint) }
        if pipeline.stages.count >= Self.stageLimit {
            throw refuse("the pipeline has more than \(Self.stageLimit) stages", hint: nil)
        }
        if let effect = pipeline.effect {
            throw refuse(
                "`\(effect.name)` must be the last stage",
                hint: "pick the documents before it: users where id == 7 update age = 30")
        }
        if stage.hasEffect, !allowsEffect {
            throw refuse("`\(stage.name)` may end only the outermost pipeline of a statement or a `let`", hint: nil)
        }
        if case .change(.delete(saysAll: false)) = stage.kind, pipeline.stages.isEmpty,
            !pipeline.source.picksOne
        {
            throw refuse(
                "`delete` with no `where` would remove every document",
                hint: current.word.flatMap(StageDeclaration.named) != nil
                    ? "the documents are picked first: \(pipeline.source.span.shownText.clipped(to: 30)) where … delete"
                    : "write `delete all` if you mean that")
        }
    }

    // MARK: Sources

    var startsFromClause: Bool {
        guard current.word == "from", !following.startsLine else { return false }
        switch following.kind {
        case .string, .variable, .quotedName, .symbol("("), .symbol("@"): return true
        case .word(let word): return StageDeclaration.named(word) == nil && !Self.isOperatorWord(word)
        default: return false
        }
    }

    func parseFrom() throws -> Expression {
        let start = currentSpan
        advance()
        return Expression(.from(try nested { try parseSourceClause(allowsName: false) }), start.through(previousSpan))
    }

    func parseSourceClause(allowsName: Bool) throws -> SourceClause {
        var clause = SourceClause(location: try parseExpression())
        while true {
            if allowsName, take("as") {
                clause.name = try expectName("a name for the collection")
            } else if take("at") {
                clause.path += try parseMemberPath()
            } else if take("param") {
                clause.parameters.append(try parseOption())
            } else if take("header") {
                clause.headers.append(try parseOption())
            } else if take("keyed") {
                clause.isKeyed = true
            } else if take("paged") {
                clause.isPaged = true
                if take("by") { clause.cursor = try parsePageCursor() }
            } else if take("lenient") {
                clause.reading.isLenient = true
            } else if take("rest") {
                clause.isREST = true
            } else if take("format") {
                clause.reading.format = try parseMemberPath(what: "a format, such as csv").joined(separator: ".")
            } else if take("encoding") {
                clause.reading.encoding = try parseString(#"an encoding in quotes, such as "windows-1252""#)
            } else if take("separator") {
                clause.reading.separator = try parseSeparator()
            } else if take("headless") {
                clause.reading.isHeadless = true
            } else if take("quotes") {
                clause.reading.quoting = try parseQuoting()
            } else if take("preamble") {
                clause.reading.preamble = try parseLineCount()
            } else if take("text") {
                repeat { clause.reading.textColumns.append(try parseNameOrString("a column's name")) } while take(",")
            } else {
                return clause
            }
        }
    }

    private func parseString(_ what: String) throws -> String {
        guard current.plainString != nil else { throw expected(what) }
        return try parseNameOrString(what)
    }

    private func parseSeparator() throws -> UInt8 {
        let text = Array(try parseString(#"a separator in quotes, such as ";""#).utf8)
        guard text.count == 1, case let mark = text[0], !mark.isLetter, !mark.isDigit, !mark.isLineEnd,
            ![0, .space, .quote].contains(mark)
        else {
            throw Diagnostic.syntax(
                "a separator is one ASCII character, and no letter, digit, space, quote or line end", at: previousSpan,
                hint: #"a tab is "\t""#)
        }
        return mark
    }

    private func parseQuoting() throws -> Quoting {
        guard let quoting = current.word.flatMap(Quoting.init) else {
            throw expected(Quoting.allCases.map { "`\($0.rawValue)`" }.listed("or"))
        }
        advance()
        return quoting
    }

    private func parseLineCount() throws -> Int {
        guard case .number = current.kind, let count = Int(currentSpan.text) else {
            throw expected("a number of lines")
        }
        advance()
        return count
    }

    private func parseMemberPath(what: String = "a member's name") throws -> [String] {
        var path: [String] = []
        repeat { path.append(try parseNameOrString(what)) } while take(".")
        return path
    }

    private func parsePageCursor() throws -> PageCursor {
        let path = try parseMemberPath()
        try expect("as")
        return PageCursor(path: path, parameter: try parseNameOrString("the parameter that takes the cursor"))
    }

    private func parseOption() throws -> (name: String, value: Expression) {
        let name = try parseNameOrString("a name")
        try expect("=", continuing: true, hint: #"write header "NAME" = "VALUE", or param NAME = VALUE"#)
        return (name, try parseExpression())
    }

    func parseNameOrString(_ what: String) throws -> String {
        guard let text = current.plainString else { return try parseMemberName(what) }
        advance()
        return text.string
    }

    // MARK: Arguments of stages

    /// The stage's expression, or `this` where it has none: `users get age max`.
    func parseExpressionOrThis() throws -> Expression {
        isAtEnd || current.symbol == "|" ? Expression(.this, previousSpan) : try parseDocumentExpression()
    }

    func parseSortTerms() throws -> [SortTerm] {
        _ = take("by")
        return try parseCommaSeparated {
            let expression = try parseExpressionOrThis()
            return SortTerm(expression: expression, isDescending: !take("asc") && take("desc"))
        }
    }

    /// A path in the document, which may hold indexes.
    func parseDocumentPath(allowsThis: Bool = false, allowsWildcards: Bool = false) throws -> Expression {
        let path = try reading(fields: true, parsePostfix)
        guard let steps = path.documentSteps, allowsThis || !steps.isEmpty,
            allowsWildcards ? steps.isWritable : steps.allSatisfy(\.isPlain)
        else {
            if allowsWildcards, let index = path.indexAfterWildcard { throw index }
            let crossesReference = path.pathSteps?.contains(where: \.isArrow) == true
            let hint = path.literal?.string.map { "a field's name takes backticks, not quotes: \(Names.quoted($0))" }
            throw Diagnostic.syntax(
                "expected a field or a path", at: path.span,
                hint: crossesReference ? "go to the targets with `follow` first" : hint)
        }
        return path
    }

    func parseAssignments(allowing operations: [Assignment.Operation]) throws -> [Assignment] {
        try parseCommaSeparated {
            let target = try parseDocumentPath(allowsThis: true, allowsWildcards: true)
            guard let operation = current.symbol.flatMap(Assignment.Operation.init), operations.contains(operation)
            else {
                throw expected(operations.map { "`\($0.rawValue)`" }.listed("or"))
            }
            advance(continuing: true)
            return Assignment(target: target, operation: operation, value: try parseDocumentExpression())
        }
    }

    /// The pipeline that gives a writing stage its documents.
    func parseSupply() throws -> Pipeline {
        let supply = try nested { try reading(fields: false) { try parsePipeline(allowsEffect: false) } }
        // Taken out of its parentheses, it gives rows, which know their members' names.
        if supply.stages.isEmpty, case .pipeline(let inner) = supply.source.kind { return inner }
        return supply
    }

    func parseAggregate(_ aggregate: Aggregate) throws -> Stage.Kind {
        let aggregation: Stage.Aggregation =
            aggregate == .count ? .count : .one(aggregate, of: try parseExpressionOrThis())
        return .aggregate(
            aggregation, by: try parseGroupKeys(reserved: [aggregate.rawValue]))
    }

    func parseReferenceTarget() throws -> FieldName? {
        take("to") ? try parseFieldName(requiresPath: false) : nil
    }

    func parseDepth() throws -> Expression? {
        guard take("depth") else { return nil }
        return take("all") ? Expression(.literal(.integer(.max)), previousSpan) : try parseOuterExpression()
    }

    func parseSchemaForm() throws -> Stage.SchemaForm {
        if take("jsonschema") { return .jsonSchema }
        var options = Stage.ModelOptions(isSwiftData: take("swiftdata"))
        guard options.isSwiftData || take("swift") else { return .fields }
        while true {
            if take("as") {
                options.name = try expectName("a type's name")
            } else if take("public") {
                options.isPublic = true
            } else if take("sendable") {
                options.isSendable = true
            } else if take("enums") {
                options.makesEnums = true
            } else if take("appledates") {
                options.appleDates = []
                guard take("(") else { continue }
                repeat { options.appleDates?.append(try parseNameOrString("a field's name")) } while take(",")
                try expect(")")
            } else {
                return .swift(options)
            }
        }
    }

    func parseRename() throws -> Stage.Change {
        guard take("all") else {
            let path = try parseDocumentPath(allowsWildcards: true)
            guard let steps = path.documentSteps, steps.allSatisfy({ $0.patternStep != nil }),
                steps.last?.patternStep != .values
            else {
                throw Diagnostic.syntax(
                    "`rename` takes a path that has no indexes, and ends in a name", at: path.span,
                    hint: "go to the object first, as in `each items[0] rename name to title`")
            }
            try expect("to")
            return .rename(path, to: try parseNameOrString("the new name"))
        }
        try expect("to")
        if take("camelCase") { return .renameAll(toCamelCase: true) }
        guard take("snake_case") else { throw expected("`camelCase` or `snake_case`") }
        return .renameAll(toCamelCase: false)
    }
}

extension Expression {
    /// The error for a path that is to be written to, and has an index after `*` or `..`.
    package var indexAfterWildcard: Diagnostic? {
        pathSteps?.drop { !$0.isWildcard }.first { $0.isPlain && $0.fieldName == nil }.map {
            Diagnostic.syntax(
                "after `*` or `..`, it is not clear whether an index picks from each match or from them all",
                at: $0.span,
                hint: "go into the matches first, as in `each items.* update tags[0] = …`; or pick one with `first`")
        }
    }

    /// Whether this path ends in an index, and so names one element.
    fileprivate var picksOne: Bool {
        if case .index = pathSteps?.last?.kind { true } else { false }
    }
}
