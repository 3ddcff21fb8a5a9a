import Testing

@testable import DocBase
@testable import DocCore
@testable import DocEngine
@testable import DocFiles
@testable import DocPlan
@testable import DocSource
@testable import DocSyntax

/// Each rule, by the plan before it and after.
struct RuleTests {
    private var estimates = Estimates(size: { _ in nil }, sample: { _, _ in nil })

    /// `text` is a statement's pipeline, or with `isSubquery` the one in its last stage.
    private func plan(of text: String, after rules: [Rule], isSubquery: Bool = false) throws -> Plan {
        let scratch = try Scratch.withExamples()
        let catalog = Catalog(
            workspace: Workspace(folder: scratch.folder.path, options: SessionOptions(), monitor: Monitor()))
        let statements = try Parser.parse(Script(name: "t", text: text), functions: catalog.functions)
        guard case .pipeline(var pipeline) = statements[0].kind else { throw Diagnostic("no pipeline") }
        if isSubquery, case .pipeline(let inner) = pipeline.stages.last?.expressions[0].kind { pipeline = inner }
        let compiler = Compiler(Context(catalog: catalog, variables: [:], expressions: [], checksWholeFiles: false))
        let bound = try Planner(compiler).bind(pipeline, repeats: isSubquery)
        return Optimizer(rules: rules, estimates: estimates).optimize(
            bound.meeting(Plan.Demand(mayRestart: !isSubquery)))
    }

    private func actions(of text: String, after rules: [Rule], isSubquery: Bool = false) throws -> [String] {
        try plan(of: text, after: rules, isSubquery: isSubquery).steps { scan in
            (
                "scan" + (scan.lookup.map { " offering \($0.path)" } ?? "")
                    + (scan.offersCount ? " offering the count" : ""), false
            )
        }.map(\.action)
    }

    /// The steps that the rule changes, as they are afterwards.
    private func changes(by rule: Rule, in text: String, isSubquery: Bool = false) throws -> [String] {
        let before = try actions(of: text, after: [], isSubquery: isSubquery)
        return try actions(of: text, after: [rule], isSubquery: isSubquery).filter { !before.contains($0) }
    }

    @Test func aPlanHasAStepForEachStage() throws {
        #expect(
            try actions(of: "users where isActive sort age limit 2", after: []) == [
                "scan", "keeps the documents that pass, on every core", "sorts, on every core",
                "stops after that many",
            ])
    }

    @Test mutating func holdSmallerSide() throws {
        estimates = Estimates(size: { $0.span.text == "posts" ? 900 : 10 }, sample: { _, _ in nil })
        let join = "authors join posts as p on id == p.authorId"
        #expect(
            try actions(of: "\(join) count by name", after: [.holdSmallerSide, .pruneFields]) == [
                "scan",
                "holds the documents so far, which are the smaller side, and finds those for each match, holding only id and name",
                "keeps a count for each group",
            ])
        for text in [
            "\(join) get name", "\(join) summarize a: first(p.id)", "\(join) where p.id > 1 count",
            "\(join) count by position()",
            "\(join) count by key()", "authors left join posts as p on id == p.authorId count",
            "posts join authors as a on authorId == a.id count",
        ] {
            #expect(try changes(by: .holdSmallerSide, in: text) == [], "\(text)")
        }
    }

    @Test mutating func orderJoins() throws {
        estimates = Estimates(
            size: { _ in nil }, sample: { Estimates.Sample(rowCount: 1000, distinctCounts: $1.map { _ in 1000 }) })
        func order(of text: String) throws -> [String] {
            try plan(of: text, after: [.orderJoins]).nodes.compactMap(\.join).map { join in
                join.written.name + ": " + join.keys.map { Names.path($0.own.fieldNames ?? []) }.joined(separator: ", ")
            }
        }
        let last = "join posts as p on p.authorId == id and p.topicId == t.id count"
        #expect(try order(of: "authors join topics as t on true \(last)") == ["p: id", "t: p.topicId"])
        #expect(try order(of: "authors join topics as t on id \(last)") == ["t: id", "p: id, t.id"])
        #expect(try order(of: "authors left join topics as t on true \(last)") == ["t: ", "p: id, t.id"])
    }

    @Test func useIndex() throws {
        #expect(try changes(by: .useIndex, in: "users where age > 1 where 2 == a.b") == [#"scan offering ["a", "b"]"#])
        for text in ["users where id == age", "users limit 3 where id == 1", "users where position() < 3 and id == 1"] {
            #expect(try changes(by: .useIndex, in: text) == [])
        }
    }

    @Test func countShortcut() throws {
        #expect(try changes(by: .countShortcut, in: "users count") == ["scan offering the count"])
        for text in ["users count by age", "users where isActive count"] {
            #expect(try changes(by: .countShortcut, in: text) == [])
        }
    }

    @Test func keepTop() throws {
        #expect(
            try changes(by: .keepTop, in: "users sort age get name skip 1 limit 2").first
                == "sorts, holding only the documents that `limit` can reach, on every core")
        #expect(
            try changes(by: .keepTop, in: "users sort age limit 2 by isActive") == [
                "sorts the documents that may be among the first of their groups, on every core"
            ])
        for text in ["users sort age where isActive limit 2", "users sort age skip 1", "users sort age last"] {
            #expect(try changes(by: .keepTop, in: text) == [])
        }
    }

    @Test func foldGroups() throws {
        for text in ["select age, n: sum(items.a.b) / count", "where max(items.a) > 1 get count(distinct(items.a))"] {
            #expect(
                try changes(by: .foldGroups, in: "users group age " + text) == [
                    "groups, totalling `items` without keeping them, on every core"
                ])
        }
        for text in [
            "select n: sum(items.a), items", "get sum(items.a * 2)", "sort count get sum(items.a)",
            "get [sum(items.a), this]",
        ] {
            #expect(try changes(by: .foldGroups, in: "users group age " + text) == [])
        }
    }

    @Test func pruneFields() throws {
        #expect(
            try changes(by: .pruneFields, in: "users window n: rank(age) get [n, name]").first?.hasSuffix(
                "holding only name, on every core") == true)
        #expect(
            try changes(by: .pruneFields, in: "users sort age where isActive get name") == [
                "sorts, holding only isActive and name, on every core"
            ])
        #expect(
            try changes(by: .pruneFields, in: "users group age get count") == [
                "groups without keeping `items`, on every core"
            ])
        #expect(
            try changes(by: .pruneFields, in: "users group age get items.name") == [
                "groups, keeping only name of `items`, on every core"
            ])
        for text in ["users sort age", "users sort age get keys(this)", "users group age"] {
            #expect(try changes(by: .pruneFields, in: text) == [])
        }
    }

    /// As `explain` prints it, with the plans of the other sides, and without the sizes.
    private func explained(_ text: String) throws -> [String] {
        let rows = (0..<300).map { #"{"id": \#($0), "userId": 1, "likes": 2, "text": "a"}"# }.joined(separator: "\n")
        let scratch = try Scratch(["users.jsonl": #"{"id": 1, "age": 2}"#, "posts.jsonl": rows])
        let plan = try LanguageCase(testDescription: "", files: [:], statements: "explain " + text).transcript(
            in: scratch
        ) { $0.format = .raw }
        return plan.split(separator: "\n").filter { $0.contains("early: ") || $0.contains("holding only") }.map(
            String.init)
    }

    @Test func filterEarly() throws {
        let drops = ": drops the documents that cannot be among the results, on every core"
        #expect(
            try explained("users join posts as p on id == p.userId where p.likes > 1 and age > 1 get p.id") == [
                "early: age > 1 and id is among the keys of p" + drops,
                "join posts as p on id == p.userId: holds the other side, and adds each match, holding only id, likes and userId, on every core",
                "    early: p.likes > 1 and p.userId is among the keys of users" + drops,
            ])
        #expect(try explained("posts sort id where likes > 1") == ["early: likes > 1" + drops])
        // A left join's documents stay whatever their matches are, so a later test of those cannot move.
        #expect(try explained("posts left join users as u on userId == u.id where u.age is null") == [])
    }

    /// The first join of a plan, and the whole plan of its other side.
    private func join(in text: String, after rules: [Rule]) throws -> [String] {
        for case .join(let join) in try plan(of: text, after: rules).nodes.map(\.operation) {
            return join.keys.map { "\(join.areKeysLate ? "late key" : "key") \($0.span.text)" }
                + join.ranges.map { "\($0.bound) \($0.key.own.span.text)" }
                + join.residual.map { "test \($0.span.text)" }
                + join.other.steps { ("scan of \($0.read)", false) }.map { "\($0.text): \($0.action)" }
        }
        return []
    }

    @Test func theBinderFindsAJoinsKeysAndItsOtherSide() throws {
        #expect(
            try join(in: "posts join (@authors limit 2) as a on likes > a.id and a.id == authorId", after: []) == [
                "key a.id == authorId", "test likes > a.id", "@authors: scan of everything",
                "limit 2: stops after that many",
            ])
    }

    @Test func indexRanges() throws {
        #expect(
            try join(in: "posts join authors as a on likes > a.id", after: [.indexRanges]) == [
                "atMost likes", "test likes > a.id", "authors: scan of everything",
            ])
    }

    @Test func rulesReachTheOtherSideOfAJoin() throws {
        let text = "posts join authors as a on true where a.id == authorId and a.name > 1 get a.name"
        #expect(
            try join(in: text, after: [.filterEarly, .pruneFields]) == [
                "late key a.id == authorId", "test true", #"authors: scan of fields(["id", "name"])"#,
                "early: a.name > 1: drops the documents that cannot be among the results, on every core",
            ])
    }

    @Test func lintsAreAPassOverTheWholeTree() throws {
        let text = #"posts where id == 1 or "b" join (@authors sort 1) as a on id count by 2"#
        #expect(try Lints.findings(in: plan(of: text, after: [])).map(\.diagnostic.span?.text) == [#""b""#, "1", "2"])
    }

    @Test func hashSubquery() throws {
        #expect(
            try actions(
                of: "authors get (@posts where likes > 1 where authorId == ^.id count)", after: [.hashSubquery],
                isSubquery: true) == [
                    "scan", "keeps the documents that pass, on every core",
                    "the rows so far go once into a hash index, which answers for each outer document",
                    "keeps the documents that pass",
                    "keeps a count",
                ])
        for text in [
            "authors get (@posts where authorId != ^.id)", "users get (friends where id == ^.id)",
            "authors get (@posts where id > ^.id first)",
        ] {
            #expect(try changes(by: .hashSubquery, in: text, isSubquery: true) == [])
        }
    }

    @Test(arguments: [
        ("users where age > max(@users.age) get name count", 3), ("users where position() > 1 count", 0),
        ("users get name where this == env(this) count", 1), ("users where (@posts where id == ^.age) count", 2),
        ("users where (@posts where id != ^.age) count", 0),
        ("users follow friends count", 1), ("users where referrers(users.friends) describe", 2),
        ("users count by age select count limit 1", 2),
        ("users where (friends where name == ^.name) limit 1 count", 1), ("users.age count", 0),
    ])
    func whatRunsOnEveryCoreFollowsFromThePlan(text: String, stepCount: Int) throws {
        #expect(try actions(of: text, after: Rule.allCases).count { $0.hasSuffix("on every core") } == stepCount)
    }
}
