import Testing

@testable import DocCore
@testable import DocPlan
@testable import DocSource

/// Random pipelines with joins and subqueries give what they give with no rule.
struct JoinVariantTests {
    private struct Maker {
        var random: TextGenerator
        /// Whether the data has values that raise doubts.
        let isOdd: Bool
        private var names = [""]

        init(seed: Int, isOdd: Bool) { (random, self.isOdd) = (TextGenerator(seed: seed), isOdd) }

        mutating func pick(_ choices: String...) -> String { choices[random.number(below: choices.count)] }

        mutating func file(count: Int, isCSV: Bool) -> String {
            let rows = (0..<count).map { id -> [String] in
                let (k, j, n) = (random.number(below: 12), random.number(below: 5), random.number(below: 10))
                let key =
                    isCSV
                    ? "\(k)"
                    : pick(
                        "\(k)", "\(k)", "\(k)", "\(k).0", "\"\(k)\"", "null", isOdd ? "[\(k), \(j)]" : "\(k)",
                        isOdd ? "\"0\(k)\"" : "\(k)")
                return [
                    "\(id)", key, "\(j)", isOdd && !isCSV && n == 9 ? pick("\"many\"", "null", "true") : "\(n)",
                    pick("\"x\"", "\"y\"", "\"xy\""),
                ]
            }
            let fields = ["id", "k", "j", "n", "s"]
            guard !isCSV else {
                return ([fields] + rows).map { $0.joined(separator: ",").substituting("\"", with: "") + "\n" }.joined()
            }
            return rows.map { "{" + zip(fields, $0).map { "\"\($0)\": \($1)" }.joined(separator: ", ") + "}\n" }
                .joined()
        }

        mutating func side() -> String { names[random.number(below: names.count)] }

        mutating func test(of side: String) -> String {
            let number = random.number(below: 10)
            return pick(
                "\(side)n > \(number)", "\(side)n + \(side)j <= \(number)", "\(side)s == \"x\"",
                "not \(side)s endswith \"y\"",
                "\(side)k is null", "\(side)j in (@a where n > \(number) get j)", "\(side)id % 3 != 1",
                "\(side)k == \(side)j")
        }

        mutating func condition() -> String {
            let (one, other, table) = (side(), side(), pick("a", "b", "c"))
            switch random.number(below: 9) {
            case 0: return "(\(test(of: one)) and \(test(of: other)) or \(test(of: other)) and \(test(of: one)))"
            case 1: return "\(one)\(pick("n", "k")) \(pick("==", "<", ">=")) \(other)\(pick("j", "k"))"
            case 2: return "(@\(table) where k == ^.\(one)k and \(test(of: "")) count) \(pick(">", "==")) 0"
            case 3: return "(@\(table) where j == ^.\(one)j and k == ^.\(other)k \(pick("count", "sum id"))) > 1"
            case 4: return "(@\(table) where id > ^.\(one)id and id <= ^.\(one)id + ^.\(other)j count) > 1"
            default: return test(of: one)
            }
        }

        mutating func pipeline() -> String {
            names = [""]
            var text = pick("a", "b", "c") + pick("", "", " where \(test(of: ""))", " sort j, id")
            for name in ["p", "q", "r"].prefix(random.number(below: 4)) {
                let own = side()
                names.append(name + ".")
                let match = pick(
                    "\(own)k == \(name).k", "\(name).id == \(own)k", "\(own)k == \(name).k and \(own)j == \(name).j",
                    "k",
                    "\(own)id < \(name).id and \(name).id < \(own)id + 3",
                    "\(own)k == \(name).id and \(test(of: side()))")
                let other = pick("a", "b", "c", "(b where n != 3)")
                text +=
                    name == "p" && random.number(below: 8) == 0
                    ? " join a as p on true where k == p.k"
                    : " \(pick("", "", "left ")) join \(other) as \(name) on \(match)"
            }
            text += " where " + (0...random.number(below: 3)).map { _ in condition() }.joined(separator: " and ")
            let field = side() + "id"
            return text
                + pick(
                    "", " count", " select id, x: \(field)", " sum \(field) by s", " sort \(field) desc limit 4",
                    " with z: \(field) get z")
        }
    }

    /// Joins that swap their sides or change their order give the same results in the same order, with the same messages.
    @Test(arguments: 0..<8, [false, true])
    func joinsThatRunAnotherWayChangeNothing(seed: Int, isOdd: Bool) throws {
        var maker = Maker(seed: seed, isOdd: isOdd)
        let scratch = try Scratch([
            "a.jsonl": maker.file(count: 9, isCSV: false), "b.jsonl": maker.file(count: 14, isCSV: false),
            seed % 2 == 0 ? "c.csv" : "c.jsonl": maker.file(count: seed % 2 == 0 ? 200 : 60, isCSV: seed % 2 == 0),
        ])
        var plans = ""
        for turn in 0..<20 {
            let start =
                turn % 2 == 0
                ? maker.pick(
                    "a join c as p on k == p.k join b as q on p.j == q.id",
                    "a join b as q on j join c as p on q.k == p.k",
                    "b where n != 2 join c as p on j left join a as q on q.id == p.n",
                    "a join c as p on k == p.k and id < p.id with z: j join b as r on p.nn == r.id")
                : maker.pick(
                    "a join c as p on true join b as q on q.id == id and q.k == p.id",
                    "a join c as p on j join b as q on j join b as r on r.id == id and r.k == p.id and r.n == q.id",
                    "a join a as q on true join b as p on true join a as r on r.id == q.id and r.k == p.id and r.j == id"
                )
            let end = maker.pick(
                "count", "count by p.k", "sum p.n by s, x: p.s", "min p.k by p.j", "max p.s by id",
                "summarize m: median(p.id), d: count(distinct p.k) by p.j", "sum p.id / 3",
                "summarize f: first(p.id) by s",
                "sort s", "sort s select id, x: p.id", "group p.j get items.p.id", "distinct p.k",
                "duplicates by p.j, s get [id, p.id]")
            func transcript(_ statement: String, tuning: ScanTuning = ScanTuning(), rules: [Rule] = Rule.allCases)
                throws -> String
            {
                try LanguageCase(testDescription: "", files: [:], statements: statement)
                    .transcript(in: scratch, monitor: Monitor(tuning: tuning)) { $0.rules = rules }
            }
            var tuning = ScanTuning()
            (tuning.poisonsWindows, tuning.split, tuning.spillsPast) = (
                true, turn % 3 == 0 ? nil : (90, 3), turn % 7 == 0 ? 3000 : nil
            )
            let (statement, others) = (
                start + " " + end, Rule.allCases.filter { $0 != .orderJoins && $0 != .holdSmallerSide }
            )
            let written = try transcript(statement, rules: others)
            #expect(!written.includes("expected"), "\(statement)")
            let optimised = try transcript(statement, tuning: tuning)
            #expect(optimised == written, "\(statement)")
            plans += try transcript("explain " + statement)
        }
        #expect(plans.includes("the smaller side") && plans.includes("a cheaper order"))
    }

    @Test(arguments: 0..<12, [false, true])
    func theRulesChangeNothing(seed: Int, isOdd: Bool) throws {
        var maker = Maker(seed: seed, isOdd: isOdd)
        let files = [
            "a.jsonl": maker.file(count: 8, isCSV: false), "b.jsonl": maker.file(count: 16, isCSV: false),
            seed % 2 == 0 ? "c.csv" : "c.jsonl": maker.file(count: 30, isCSV: seed % 2 == 0),
        ]
        let scratch = try Scratch(files)
        for turn in 0..<25 {
            var statement = maker.pipeline()
            let isMisspelt = turn % 6 == 5 && statement.includes("s == ")
            if isMisspelt { statement = statement.substituting("s == ", with: "ss == ") }
            let run = LanguageCase(testDescription: "", files: [:], statements: statement)
            var tuning = ScanTuning()
            (tuning.poisonsWindows, tuning.split, tuning.spillsPast) = (
                true, turn % 2 == 0 ? (90, 2) : nil, turn % 5 == 0 ? 300 : nil
            )
            let written = try run.transcript(in: scratch) { $0.rules = isOdd ? [.hashSubquery] : [] }
            let optimised = try run.transcript(in: scratch, monitor: Monitor(tuning: tuning))
            #expect(!written.includes("syntax") && !written.includes("expected"), "\(statement)")
            guard isOdd || isMisspelt else {
                #expect(optimised == written, "\(statement)")
                continue
            }
            // A row that a test rules out need not give the errors and doubts of the others. Nothing may be added.
            func lines(_ text: String, areMessages: Bool) -> [Substring] {
                text.split(separator: "\n").filter { $0.first != " " && $0.hasPrefix("-e") == areMessages }
            }
            func places(_ text: String) -> Set<Substring> {
                Set(lines(text, areMessages: true).map { $0.prefix { $0 != " " } })
            }
            guard !written.includes("error:") else { continue }
            #expect(lines(optimised, areMessages: false) == lines(written, areMessages: false), "\(statement)")
            // A subquery's index shows a comparison other pairs than a scan does, and either may be the one in doubt.
            let scanned = try run.transcript(in: scratch) { $0.rules = [] }
            #expect(places(optimised).isSubset(of: places(written).union(places(scanned))), "\(statement)")
            if !isOdd {
                #expect(optimised.includes("the field `ss`") == written.includes("the field `ss`"), "\(statement)")
            }
        }
    }
}
