import DocBase
import DocCore
import DocSource

/// The one declaration of a statement word: its help, and how the rest is read.
package struct StatementDeclaration: Sendable {
    package let topic: Topic
    package let parse: @Sendable (Parser) throws -> Statement.Kind

    package var name: String { topic.name }

    private init(
        _ usage: String, _ summary: String, _ example: String, _ result: String? = nil,
        parse: @escaping @Sendable (Parser) throws -> Statement.Kind
    ) {
        topic = Topic(usage, summary, example, result)
        self.parse = parse
    }

    package static let all: [StatementDeclaration] = [
        .init("let $x = PIPELINE", "Keeps a result as it is now.", "let $n = users count; $n * 2", "16") { parser in
            let name = try parser.parseVariable()
            try parser.expect("=", continuing: true)
            return .bind(name, try parser.parsePipeline(allowsEffect: true))
        },
        .init("print E", "Prints one line of plain text.", #"print "\(count(users)) users""#, "8 users") { parser in
            .print(
                parser.isAtEnd
                    ? Expression(.literal(Value("")), parser.previousSpan)
                    : try parser.parsePipeline(allowsEffect: false).expression)
        },
        .init("assert E[, MESSAGE]", "Fails the script if E is false.", #"assert count(users) > 0, "no users""#, "") {
            parser in
            .assert(
                try parser.parseExpression(),
                message: parser.take(",", continuing: true) ? try parser.parseExpression() : nil)
        },
        .init(
            "if E { … } [else { … }]", "Runs a block if E is true.",
            #"if count(users) > 5 { print "many" } else { print "few" }"#, "many"
        ) {
            try $0.parseConditional()
        },
        .init(
            "for $x in PIPELINE { … }", "Runs a block for each result.", "for $t in topics limit 2 { print $t.name }",
            "garden kitchen"
        ) { parser in
            let name = try parser.parseVariable()
            try parser.expect("in", continuing: true)
            return .loop(name, try parser.parsePipeline(allowsEffect: false), body: try parser.parseBlock())
        },
        .init("run FILE", "Runs another script, with the same variables.", #"run "store.dsh""#, "") {
            $0.hasRunScript = true
            return .run(try $0.parseExpression())
        },
        .init(
            "define C.NAME = E | NAME(PARAMETER, …) = E",
            "Declares a computed field, which is never stored, or a function.",
            "define users.joined = year(registered); users first get joined", "2019"
        ) { parser in
            if parser.current.word != nil, parser.following.symbol == "(" {
                return .function(try parser.parseFunctionDefinition())
            }
            let field = try parser.parseFieldName(requiresPath: true)
            guard field.path.count == 1 else {
                throw Diagnostic.syntax("a computed field has one name, not a path", at: field.span)
            }
            try parser.expect("=", continuing: true)
            return .define(field, try parser.parseDocumentExpression())
        },
        .init(
            "load X [as NAME] [at PATH] [keyed]",
            "Names a file, a pattern of files, a URL or a database. `help files`, `help urls` and `help databases` have more options.",
            #"load "db.json" as notes at comments; notes count"#, "4"
        ) {
            .load(try $0.parseSourceClause(allowsName: true))
        },
        .init("reload [C]", "Has a URL, or every URL, fetched again at its next use.", "reload", "") {
            .reload(try $0.parseOptionalCollection())
        },
        .init(
            "create NAME", "Makes `NAME.json`, or a table in a database, unless the collection exists.",
            "create drafts; drafts count", "0"
        ) {
            .create(try $0.parseCollection())
        },
        .init(
            "key C.FIELD, …",
            "Declares a collection's key, where it is not `id` or `_id`. It may be several fields together.",
            #"key topics.name; topics upsert {name: "garden", id: 9}; topics first get id"#, "9"
        ) { parser in
            let fields = try parser.parseCommaSeparated { try parser.parseFieldName(requiresPath: true) }
            if let other = fields.first(where: { $0.collection != fields[0].collection }) {
                throw Diagnostic.syntax(
                    "the fields of one key belong to one collection", at: other.span,
                    hint: "write a `key` statement for each")
            }
            return .key(fields)
        },
        .init(
            "relate C.PATH to C2[.FIELD] [on delete RULE] [on update cascade]",
            "Declares a relation. RULE is `warn`, `restrict`, `cascade` or `unlink`. With `on update cascade`, references follow a changed key.",
            "relate comments.postId to posts on delete cascade; posts first delete; comments count", "2"
        ) {
            try $0.parseRelation()
        },
        .init(
            "validate C against SCHEMA",
            "Declares a JSON Schema. `check` reports what breaks it, and a write that would is refused.",
            #"validate topics against {required: ["name"]}; check topics"#, ""
        ) { parser in
            let start = parser.currentSpan
            let collection = FieldName(
                collection: try parser.parseCollection(), path: [], span: start.through(parser.previousSpan))
            try parser.expect("against", continuing: true)
            return .constrain(collection, schema: try parser.parseExpression())
        },
        .init(
            "check [C]",
            "Lists duplicate and missing keys, duplicate members, dangling references and breaches of schemas, and fails if there are any.",
            "check", ""
        ) {
            .check(try $0.parseOptionalCollection())
        },
        .init(
            "collections", "Lists the collections.", "collections get name",
            #""authors" "topics" "posts" "comments" "users""#
        ) {
            try $0.parseListing(.collections)
        },
        .init(
            "relations", "Lists the declared and found relations.", #"relations where from == "posts.authorId""#,
            #"{"from":"posts.authorId","to":"authors.id","declared":false}"#
        ) {
            try $0.parseListing(.relations)
        },
        .init(
            "begin", "Starts a transaction, which may span files.",
            "begin; comments delete all; rollback; comments count", "4"
        ) { _ in .begin },
        .init(
            "commit", "Saves the transaction's changes, all or none.",
            "begin; posts update likes = 0; commit; posts sum likes", "0"
        ) { _ in .commit },
        .init(
            "rollback", "Drops the transaction's changes.", "begin; posts update likes = 0; rollback; posts sum likes",
            "61"
        ) { _ in .rollback },
        .init(
            "undo", "Takes back the store's last commit, to files or to a database.",
            "comments delete all; undo; comments count",
            "4"
        ) { _ in .undo },
        .init(
            "forget", "Removes the store's undo history and indexes, and the cached replies.",
            "comments delete all; forget; changes count", "0"
        ) { _ in .forget },
        .init(
            "changes", "Lists the commits that `undo` can take back, newest first.",
            "comments delete all; changes get statement", #""comments delete all""#
        ) {
            try $0.parseListing(.changes)
        },
        .init(
            #"migrate "NAME" { … }"#, "Runs a block as one transaction, once for each store.",
            #"migrate "pins" { posts default pinned = false }; posts first get pinned"#, "false"
        ) { parser in
            guard let name = parser.current.plainString else { throw parser.expected("the migration's name in quotes") }
            parser.advance()
            let (body, fingerprint) = try parser.parseFingerprintedBlock()
            return .migrate(name.string, body: body, fingerprint: fingerprint)
        },
        .init(
            "migrations", "Lists the migrations that have been applied.",
            #"migrate "pins" { posts default pinned = false }; migrations get name"#, #""pins""#
        ) {
            try $0.parseListing(.migrations)
        },
        .init(
            "index [C.FIELD]",
            "Builds an index that later runs use unasked, also in a database. Alone, it lists the indexes.",
            "index posts.likes; posts where likes == 30 get id", "3"
        ) { parser in
            parser.offer(.collection)
            let listsThem = parser.following.symbol != "." && parser.current.symbol != "@"
            return listsThem ? try parser.parseListing(.indexes) : .index(try parser.parseFieldName(requiresPath: true))
        },
        .init("unindex C.FIELD", "Drops an index.", "index posts.likes; unindex posts.likes; index count", "0") {
            .unindex(try $0.parseFieldName(requiresPath: true))
        },
        .init(
            "explain PIPELINE",
            "Prints a query's plan: what each step reads, holds and looks up. It runs and fetches nothing.",
            "explain users where isActive sort age limit 3"
        ) {
            .explain(try $0.parsePipeline(allowsEffect: true))
        },
        .init(
            "download URL to FILE [overwrite]", "Saves a URL's bytes.",
            #"download "https://example.com/logo.png" to "logo.png""#
        ) { parser in
            let url = try parser.parseExpression()
            try parser.expect("to")
            return .download(url, to: try parser.parseExpression(), overwrites: parser.take("overwrite"))
        },
        .init(
            "watch [every SECONDS] PIPELINE", "Prints a result and then each change to it, until Ctrl-C.",
            "watch posts where likes > 10"
        ) { parser in
            let interval = parser.take("every") ? try parser.parsePostfix() : nil
            return .watch(try parser.parsePipeline(allowsEffect: false), interval: interval)
        },
        .init(
            "output FORMAT", "Sets the output format: \(OutputFormat.names).", "output csv; topics limit 1",
            "id,name 1,garden"
        ) {
            .output(try $0.expectChoice("a format"))
        },
        .init("preview on|off", "Switches the preview below the line at the prompt.", "preview off", "") { parser in
            if parser.take("on") { return .preview(isOn: true) }
            try parser.expect("off")
            return .preview(isOn: false)
        },
        .init("help [TOPIC]", "Shows an overview, or the help on a stage, function or subject.", "help sort") {
            parser in
            guard !parser.isAtEnd else { return .help(nil) }
            parser.offer(.topic)
            defer { parser.advance() }
            return .help(parser.current.plainString?.string ?? parser.currentSpan.text)
        },
        .init("exit [STATUS]", "Ends the script or the shell.", "print 1; exit; print 2", "1") {
            .exit($0.isAtEnd ? nil : try $0.parseExpression())
        },
    ]
}

extension Parser {
    func parseStatement() throws -> Statement {
        let start = currentSpan
        offer(.statement)
        // `if(`, `changes[` and `migrations.` start expressions.
        let marks = current.word == "if" ? ["("] : current.word.flatMap(Listing.init) != nil ? [".", "["] : []
        // Only a collection called `forget` can have anything after it.
        let isAlone =
            following.isEnd || [";", "}"].contains(following.symbol)
            || (following.startsLine && following.indent <= current.indent)
        let isExpression =
            (marks.contains(following.symbol ?? "") && !following.followsSpace)
            || (current.word == "forget" && !isAlone) || (current.word == "validate" && !declaresSchema)
            || (current.word == "preview" && !["on", "off", CursorNotes.word].contains(following.word))
        guard let word = current.word, !isExpression,
            let declaration = StatementDeclaration.all.first(where: { $0.name == word })
        else {
            return Statement(kind: try parseQuery(), span: start.through(previousSpan))
        }
        advanceOverKeyword()
        do {
            return Statement(kind: try declaration.parse(self), span: start.through(previousSpan))
        } catch var diagnostic as Diagnostic where diagnostic.hints.isEmpty {
            diagnostic.hints = ["write \(declaration.topic.usage); `@\(word)` is a collection of that name"]
            throw diagnostic
        }
    }

    /// `validate` may also be a stage that reads `input`, or a collection.
    private var declaresSchema: Bool {
        var isFound = false
        let isStage = following.word.flatMap(StageDeclaration.named) != nil
        _ = attempt { () -> Bool? in
            advance()
            _ = try parseCollection()
            // With the word left out, the declaration's error is the one that helps.
            isFound = current.word == "against" || (!isStage && (current.plainString != nil || current.symbol == "{"))
            return nil
        }
        return isFound
    }

    private func parseQuery() throws -> Statement.Kind {
        let isCall = following.symbol == "(" && !following.followsSpace
        guard allowsPipedStart, !followsOpenPipeline, let word = current.word, !isCall,
            StageDeclaration.named(word) != nil
        else {
            return .pipeline(try parsePipeline(allowsEffect: true))
        }
        let input = Expression(.collection("input"), span(current.range.lowerBound..<current.range.lowerBound))
        let (usual, piped) = try either {
            try parsePipeline(allowsEffect: true)
        } or: {
            try parseStages(after: input, allowsEffect: true)
        }
        return try piped.map { .piped(word: word, $0, otherwise: usual) } ?? .pipeline(usual.get())
    }

    fileprivate func parseVariable() throws -> String {
        guard case .variable(let name) = current.kind else {
            throw expected("a variable", hint: "a variable's name starts with `$`: $\(current.name ?? "x")")
        }
        advance()
        return name
    }

    fileprivate func parseCollection() throws -> String {
        _ = take("@")
        offer(.collection)
        let name = try takeFileName() ?? parseNameOrString("a collection's name")
        // A table of a database that has a name.
        return take(".") ? name + "." + (try parseMemberName("a table's name")) : name
    }

    fileprivate func parseOptionalCollection() throws -> String? {
        isAtEnd ? nil : try parseCollection()
    }

    fileprivate func parseListing(_ listing: Listing) throws -> Statement.Kind {
        .pipeline(
            try parseStages(after: Expression(.listing(listing, isKeyword: true), previousSpan), allowsEffect: true))
    }

    fileprivate func parseConditional() throws -> Statement.Kind {
        var branches = [(condition: try parseExpression(), body: try parseBlock())]
        while !current.startsLine, take("else") {
            guard take("if") else { return .conditional(branches, otherwise: try parseBlock()) }
            branches.append((try parseExpression(), try parseBlock()))
        }
        return .conditional(branches, otherwise: [])
    }

    fileprivate func parseRelation() throws -> Statement.Kind {
        let source = try parseFieldName(requiresPath: true)
        try expect("to")
        let target = try parseFieldName(requiresPath: false)
        var rules = RelationRules()
        while take("on") {
            if take("update") {
                rules.onUpdate = try expectChoice("a rule")
            } else {
                try expect("delete")
                rules.onDelete = try expectChoice("a rule")
            }
        }
        return .relate(source, to: target, rules)
    }
}
