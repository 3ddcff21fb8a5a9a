import DocCore

/// The one declaration of a stage: its help, and how its arguments are read.
package struct StageDeclaration: Sendable {
    package let topic: Topic
    package let parse: @Sendable (Parser) throws -> Stage.Kind

    package var name: String { topic.name }
    /// It is a write to a collection as a whole, and so comes directly after a collection's name.
    package private(set) var takesWholeCollection: Bool = false

    private init(
        _ usage: String, _ summary: String, _ example: String, _ result: String? = nil,
        parse: @escaping @Sendable (Parser) throws -> Stage.Kind
    ) {
        topic = Topic(usage, summary, example, result)
        self.parse = parse
    }

    package static func named(_ word: String) -> StageDeclaration? { byName[word] }

    private static let byName: [String: StageDeclaration] = Dictionary(all.map { ($0.name, $0) }) { first, _ in first }

    package static let all: [StageDeclaration] = reading + writing

    package static let reading: [StageDeclaration] = [
        .init(
            "where E", "Keeps the documents for which E is true.", "users where age > 40 get name",
            #""Dov Marsh" "Hana Quill""#
        ) {
            .filter(try $0.parseDocumentExpression())
        },
        .init("filter E", "The same as `where`.", "users filter not isActive count", "3") {
            .filter(try $0.parseDocumentExpression())
        },
        .init(
            "sort [by] E [asc|desc], …", "Sorts stably, with null and missing last in both directions.",
            "users sort age desc, name limit 2 get age", "52 45"
        ) {
            .sort(try $0.parseSortTerms())
        },
        .init(
            "limit N [by E, …]", "Keeps the first N documents; with `by`, of each group.", "posts limit 2 get id", "1 2"
        ) { parser in
            let (count, keys) = (try parser.parseOuterExpression(), try parser.parseGroupKeys())
            return .slice(keys.isEmpty ? .limit(count) : .limitPerGroup(count, by: keys))
        },
        .init("skip N", "Leaves out the first N documents.", "posts skip 3 get id", "4 5") {
            .slice(.skip(try $0.parseOuterExpression()))
        },
        .init(
            "first [N]", "Gives the first document, or null; with N, a list of the first N.", "users first get name",
            #""Ada Finch""#
        ) {
            .slice(try $0.parseOptionalCount().map { .limit($0) } ?? .first)
        },
        .init(
            "last [N]", "Gives the last document, or null; with N, a list of the last N.", "posts last 2 get id", "4 5"
        ) {
            .slice(try $0.parseOptionalCount().map { .tail($0) } ?? .last)
        },
        .init("sample N", "Keeps N documents that are chosen at random, in their order.", "users sample 3 count", "3") {
            .slice(.sample(try $0.parseOuterExpression()))
        },
        .init("reverse", "Gives the documents, last first.", "topics reverse get id", "3 2 1") { _ in .slice(.reverse)
        },
        .init(
            "search TEXT", "Keeps the documents that hold TEXT, in any case, in a string at any depth.",
            #"users search "POTTERY" get name"#, #""Cleo Tanaka" "Fay Lindqvist""#
        ) {
            .search(try $0.parseOuterExpression())
        },
        .init(
            "select [NAME:] E, …",
            "Makes a new object from each document. A path is named by its last field, and `E as NAME` is `NAME: E`. `a.*` with no name spreads the members of `a`.",
            "users first select name, next: age + 1", #"{"name":"Ada Finch","next":35}"#
        ) {
            .project(try $0.parseProjection(extendsDocument: false))
        },
        .init(
            "with PATH: E, …", "Adds or replaces fields of each document, also nested ones.",
            "topics first with loud: upper(name)",
            #"{"id":1,"name":"garden","loud":"GARDEN"}"#
        ) {
            .project(try $0.parseProjection(extendsDocument: true))
        },
        .init(
            "without PATH, …", "Leaves fields out of each document.", "topics first without id", #"{"name":"garden"}"#
        ) { parser in
            .project(.without(try parser.parseCommaSeparated { try parser.parseDocumentPath(allowsWildcards: true) }))
        },
        .init(
            "get E", "Gives the bare value of E for each document.", "topics get name",
            #""garden" "kitchen" "workshop""#
        ) {
            .project(.value(try $0.parseDocumentExpression()))
        },
        .init(
            "unnest PATH", "Gives a copy of the document for each element of a list, holding just that element.",
            "users limit 1 unnest tags select name, tags",
            #"{"name":"Ada Finch","tags":"chess"} {"name":"Ada Finch","tags":"hiking"}"#
        ) {
            .expand(.copies(try $0.parseDocumentPath()))
        },
        .init(
            "each PATH",
            "Gives the elements of a list themselves, or all that `*` and `..` reach; `^` is the document that holds them.",
            #"users first each tags get "\(^.name): \(this)""#, #""Ada Finch: chess" "Ada Finch: hiking""#
        ) {
            .expand(.elements(try $0.parseDocumentExpression()))
        },
        .init(
            "leaves", "Gives `{path, value}` for each scalar, empty list and empty object, at any depth.",
            #"users leaves where value == "pottery" first"#, #"{"path":"[2].tags[1]","value":"pottery"}"#
        ) { _ in .expand(.leaves) },
        .init(
            "distinct [by] E, …",
            "Gives the different values of E, as objects if there are several; with `by`, the first document for each.",
            "users distinct address.city", #""Lisbon" "Oslo" "Kyoto""#
        ) { try $0.parseDistinct() },
        .init(
            "duplicates by E, …", "Keeps the documents whose values, unless all are null, an earlier one had.",
            "posts duplicates by authorId get id", "3 5"
        ) { try $0.parseDuplicates() },
        .init(
            "group [by] [NAME:] E, …", "Gives `{keys…, count, items}` for each group, in order of first appearance.",
            "posts group authorId first select authorId, titles: items.title",
            #"{"authorId":1,"titles":["Sowing beans","Sourdough notes"]}"#
        ) { parser in
            _ = parser.take("by")
            return .aggregate(
                .items, by: try parser.parseNamedExpressions(reserved: ["count", "items"], areKeys: true))
        },
        .init(
            "count [by [NAME:] E, …]", "Counts the documents; with `by`, for each group.", "users count by isActive",
            #"{"isActive":true,"count":5} {"isActive":false,"count":3}"#
        ) {
            try $0.parseAggregate(.count)
        },
        .init("sum E [by …]", "Adds up E, skipping nulls.", "posts sum likes", "61") { try $0.parseAggregate(.sum) },
        .init("avg E [by …]", "Gives the mean of E, skipping nulls.", "posts avg likes", "12.2") {
            try $0.parseAggregate(.avg)
        },
        .init("median E [by …]", "Gives the middle value of E, skipping nulls.", "posts median likes", "12") {
            try $0.parseAggregate(.median)
        },
        .init("min E [by …]", "Gives the least value of E, skipping nulls.", "users min age", "23") {
            try $0.parseAggregate(.min)
        },
        .init(
            "max E [by …]", "Gives the greatest value of E, skipping nulls.", "posts max likes by authorId limit 1",
            #"{"authorId":1,"max":30}"#
        ) {
            try $0.parseAggregate(.max)
        },
        .init(
            "summarize [NAME:] E, … [by [NAME:] K, …]",
            "Gives the keys and results for each group; without `by`, one object. E is any expression over aggregates.",
            "posts summarize n: count(), likes: sum(likes) by authorId limit 1", #"{"authorId":1,"n":2,"likes":42}"#
        ) { try $0.parseSummary() },
        .init(
            "window NAME: E, … [by K, …]",
            "Adds fields that are worked out from the other documents of each one's group, in their order.",
            "posts window total: running(sum(likes)) get total", "12 16 46 47 61"
        ) { .window($0.claimCalls(in: try $0.parseNamedExpressions(), isWindow: true), by: try $0.parseGroupKeys()) },
        .init(
            "pivot COLUMN AGGREGATE [by K, …]", "Gives a row for each group, with a field for each value of COLUMN.",
            "posts pivot year(published) sum likes by authorId limit 1", #"{"authorId":1,"2024":42,"2025":null}"#
        ) { try $0.parsePivot() },
        .init(
            "unpivot [except] F, … [as NAME, VALUE]",
            "Gives a copy of the document for each of those fields, with `name` and `value` in place of them.",
            "[{id: 1, a: 5, b: 6}] unpivot except id", #"{"id":1,"name":"a","value":5} {"id":1,"name":"b","value":6}"#
        ) { try $0.parseUnpivot() },
        .init(
            "join C [as NAME] [on F, … | on E]",
            "Gives a copy of the document for each match in C, with the match under NAME. Without `on`, it goes by their relation.",
            "authors join posts where posts.likes > 12 get [name, posts.id]", #"["Imre Vale",3] ["Juno Park",5]"#
        ) { try $0.parseJoin(keepsUnmatched: false) },
        .init(
            "left join C [as NAME] [on F, … | on E]",
            "The same, and keeps the documents that have no match, with null there.",
            "posts left join comments where comments is null get id", "2 4"
        ) { parser in
            try parser.expect("join")
            return try parser.parseJoin(keepsUnmatched: true)
        },
        .init(
            "diff C", "Gives what makes these documents into those of C, by key or else by position.",
            "topics diff (topics with name: upper(name)) first",
            #"{"change":"changed","key":1,"field":"name","old":"garden","new":"GARDEN"}"#
        ) { .diff(try $0.parseOtherSide()) },
        .init(
            "validate SCHEMA",
            "Gives `{file, line, path, keyword, message}` for each way in which a document breaks a JSON Schema. SCHEMA is one, or names its file or URL.",
            "topics validate {properties: {id: {maximum: 2}}} select path, message",
            #"{"path":"topics[2].id","message":"found the number 3, and wanted at most 2"}"#
        ) { .validate(try $0.parseOuterExpression()) },
        .init(
            "relate PATH [to C[.FIELD]] [as NAME]",
            "Replaces references by their targets, or adds the targets as NAME.",
            "posts first relate authorId as author get author.name", #""Imre Vale""#
        ) { parser in
            .link(
                .relate(
                    try parser.parseDocumentPath(), to: try parser.parseReferenceTarget(),
                    as: parser.take("as") ? try parser.parseNameOrString("a name") : nil))
        },
        .init(
            "follow PATH [to C[.FIELD]] [depth N|all]",
            "Gives the targets of references, each once; with `depth`, all within N steps.",
            "users first follow friends get name", #""Ben Okoro" "Cleo Tanaka""#
        ) {
            .link(
                .follow(
                    try $0.parseDocumentPath(allowsThis: true), to: try $0.parseReferenceTarget(),
                    depth: try $0.parseDepth()))
        },
        .init(
            "schema [swift | swiftdata | jsonschema]",
            "Describes every field, or prints Swift models or a JSON Schema. For models, `as NAME`, `public`, `sendable`, `enums` and `appledates[(F, …)]` may follow.",
            "topics schema select field, types", #"{"field":"id","types":["int"]} {"field":"name","types":["string"]}"#
        ) {
            .digest(.schema(try $0.parseSchemaForm()))
        },
        .init(
            "describe", "Gives the types, counts, range and commonest value of every field.",
            #"posts describe where field == "likes" select `min`, `max`, mean"#, #"{"min":1,"max":30,"mean":12.2}"#
        ) { _ in .digest(.describe) },
        .init(
            "chart",
            "Draws bars for rows of a label and a number, a line for rows of a date and a number, or a histogram for numbers.",
            "users count by address.city chart"
        ) { _ in .digest(.chart) },
        .init(
            "export FILE [overwrite] [headless]",
            "Writes a new file in the format of its ending. `headless` CSV has no header, and takes each list as a row.",
            #"users select name, age export "ages.csv""#, ""
        ) {
            let (file, isHeadless, overwrites) = (
                try $0.parseOuterExpression(), $0.take("headless"), $0.take("overwrite")
            )
            return .export(file, overwrites: overwrites, isHeadless: isHeadless || $0.take("headless"))
        },
        .init(
            "browse", "Shows the result full screen, to search it, follow references and edit it. `?` lists the keys.",
            "users where isActive browse"
        ) { _ in .browse },
    ]

    package static let writing: [StageDeclaration] =
        additions.map { declaration in
            var addition = declaration
            addition.takesWholeCollection = true
            return addition
        } + changes

    private static let additions: [StageDeclaration] = [
        .init(
            "insert PIPELINE", "Adds a document or a list of them, with keys where they lack one.",
            #"topics insert {name: "music"}; topics last"#, #"{"id":4,"name":"music"}"#
        ) {
            .add(.insert(try $0.parseSupply()))
        },
        .init(
            "upsert PIPELINE", "By key: sets the given fields and keeps the others, or inserts.",
            #"topics upsert {id: 1, name: "plants"}; topics first"#, #"{"id":1,"name":"plants"}"#
        ) {
            .add(.upsert(try $0.parseSupply()))
        },
        .init(
            "seed [once] PIPELINE [else PIPELINE]",
            "Inserts only if the collection is missing or empty; with `once`, only if it is missing.",
            #"drafts seed [{title: "Hello"}]; drafts count"#, "1"
        ) { parser in
            let once = parser.take("once")
            return .add(
                .seed(
                    try parser.parseSupply(), fallback: parser.take("else") ? try parser.parseSupply() : nil, once: once
                ))
        },
        .init(
            "replace PIPELINE", "Makes the collection that list. Documents that it already held keep their bytes.",
            "topics replace topics sort name desc; topics get id", "3 2 1"
        ) {
            .add(.replace(try $0.parseSupply()))
        },
    ]

    private static let changes: [StageDeclaration] = [
        .init(
            "update PATH =|+=|-= E, …", "Sets fields. `+=` and `-=` add to and take from a number or a list.",
            "posts where id == 1 update likes += 1; posts first get likes", "13"
        ) {
            .change(.update(try $0.parseAssignments(allowing: [.set, .add, .remove])))
        },
        .init(
            "default PATH = E, …", "Sets only the fields that are missing.",
            "topics default hidden = false; topics first get hidden", "false"
        ) {
            .change(.fill(try $0.parseAssignments(allowing: [.set])))
        },
        .init("unset PATH, …", "Removes fields.", "topics unset name; topics first", #"{"id":1}"#) { parser in
            .change(.unset(try parser.parseCommaSeparated { try parser.parseDocumentPath(allowsWildcards: true) }))
        },
        .init(
            "rename PATH to NAME | all to camelCase|snake_case", "Renames members, which keep their places.",
            "topics rename name to title; topics first", #"{"id":1,"title":"garden"}"#
        ) {
            .change(try $0.parseRename())
        },
        .init(
            "delete [all]", "Removes the documents. Directly after a collection's name it needs `all`.",
            "comments where postId == 1 delete; comments count", "2"
        ) {
            .change(.delete(saysAll: $0.take("all")))
        },
        .init(
            "edit", "Opens the documents as JSON in $VISUAL or $EDITOR, and saves what differs as one commit.",
            "posts where likes > 10 edit"
        ) { _ in .edit },
    ]
}
