import DocCore
import DocDatabase

/// Puts a selection into the stages of an aggregation.
struct MongoPipeline {
    private static let infinity: MQL = "{'$numberDouble': 'Infinity'}"
    private static let minusInfinity: MQL = "{'$numberDouble': '-Infinity'}"
    private static let firstTime: Value = Instant(seconds: Instant.range.lowerBound).wrapped
    private static let lastTime: Value = Instant(seconds: Instant.range.upperBound, nanoseconds: 999_000_000).wrapped
    private static let typeNames: [(kind: Kinds, names: [String])] = [
        (.bool, ["bool"]), (.number, ["int", "long", "double", "decimal"]), (.text, ["string"]), (.time, ["date"]),
        (.identifier, ["objectId"]),
        (
            .other,
            [
                "object", "binData", "undefined", "regex", "dbPointer", "javascript", "symbol", "javascriptWithScope",
                "timestamp", "minKey", "maxKey",
            ]
        ),
    ]

    /// Whether a list may lie at that dotted path, or on the way to it.
    let mayHoldLists: (String) -> Bool
    /// The fields that are added with no check of each value.
    var quickSums: [[String]: QuickSums.Method] = [:]

    func stages(for selection: Selection) -> MQL {
        var stages: [MQL] = selection.filter.truth == true ? [] : ["{'$match': \(query(selection.filter))}"]
        if let size = selection.sampleSize { stages.insert("{'$sample': {'size': \(size)}}", at: 0) }
        let limit: [MQL] = selection.limit.map { ["{'$limit': \($0)}"] } ?? []
        if let grouping = selection.grouping { return "[\(stages + groupStages(grouping) + limit)]" }
        var projection: [MQL] = []
        if let only = selection.only, only.allSatisfy(MongoCollection.isPlain), !selection.identifies {
            projection = ["{'$project': {\(Set(only + ["_id"]).sorted().map { "\($0): 1" })}}"]
        }
        guard let ordering = selection.ordering else { return "[\(stages + limit + projection)]" }
        let (field, direction) = (ordering.path.joined(separator: "."), ordering.isDescending ? -1 : 1)
        guard let kind = ordering.lastKind else {
            stages += ["{'$match': {\(field): {'$ne': null}}}", "{'$sort': {\(field): \(direction)}}"]
            return "[\(stages + limit + projection)]"
        }
        if let threshold = ordering.threshold {
            // In an expression, all that is no finite number lies beyond the infinities.
            let (low, high): (MQL, MQL) =
                ordering.isDescending ? (Self.minusInfinity, "\(threshold)") : ("\(threshold)", Self.infinity)
            stages.append(
                "{'$match': {'$expr': {'$or': [{'$gte': [\("$" + field), \(high)]}, {'$lte': [\("$" + field), \(low)]}]}}}"
            )
        }
        let (first, last): (MQL, MQL) = ordering.isDescending ? ("{'$maxKey': 1}", "null") : ("null", "{'$maxKey': 1}")
        let key: MQL =
            "{'$cond': [\(isOne(of: kind, at: ordering.path)), \("$" + field), {'$cond': [\(isOne(of: .null, at: ordering.path)), \(last), \(first)]}]}"
        stages +=
            projection + [
                "{'$replaceWith': {'key': \(key), 'document': '$$ROOT'}}", "{'$sort': {'key': \(direction)}}",
            ]
        return "[\(stages + limit + ["{'$replaceWith': '$document'}"])]"
    }

    // MARK: Queries, which can use indexes

    private func query(_ filter: Filter) -> MQL {
        switch filter {
        case .constant, .kind, .summable: return "{'$expr': \(expression(filter))}"
        case .exists(let path): return "{\(path.joined(separator: ".")): {'$exists': true}}"
        case .not(let inner): return "{'$nor': [\(query(inner))]}"
        case .all(let parts): return "{'$and': [\(parts.map(query))]}"
        case .any(let parts): return "{'$or': [\(parts.map(query))]}"
        case .field(let path, let kinds, let matches):
            let field = path.joined(separator: ".")
            return "{'$or': [\(matches.flatMap { clauses(for: $0, at: field) } + clauses(for: kinds, at: path))]}"
        }
    }

    private func clauses(for kinds: Kinds, at path: [String]) -> [MQL] {
        let field = path.joined(separator: ".")
        let types = Self.typeNames.filter { kinds.contains($0.kind) }.flatMap(\.names)
        var tests: [MQL] = kinds.contains(.null) ? ["null"] : []
        // libbson takes an object that starts with `$type` for old-style bytes.
        if !types.isEmpty { tests.append("{'$exists': true, '$type': [\(types.map { "\($0)" })]}") }
        if kinds.contains(.other), !kinds.contains(.number) {
            tests.append("{'$in': [{'$numberDouble': 'NaN'}, \(Self.infinity), \(Self.minusInfinity)]}")
        }
        if kinds.contains(.other), !kinds.contains(.time) {
            tests += ["{'$lt': \(Self.firstTime)}", "{'$gt': \(Self.lastTime)}"]
        }
        // The server looks into a list, but not into a list within one.
        let isList: MQL = "{'$exists': true, '$type': 'array'}"
        let list: MQL = kinds.contains(.list) ? isList : "{'$elemMatch': \(isList)}"
        let lists: [MQL] =
            mayHoldLists(field) ? path.indices.map { "{\(path[...$0].joined(separator: ".")): \(list)}" } : []
        return tests.map { "{\(field): \($0)}" } + lists
    }

    private func clauses(for match: Match, at field: String) -> [MQL] {
        func pattern(_ text: String, _ options: String = "") -> MQL {
            "{'$regularExpression': {'pattern': \(text), 'options': \(options)}}"
        }
        func escaped(_ text: String) -> String {
            text.map { $0.isLetter || $0.isNumber ? String($0) : "\\\($0)" }.joined()
        }
        func among(_ values: [MQL]) -> [MQL] { ["{\(field): {'$in': [\(values)]}}"] }
        func comparing(_ comparison: Comparison, _ value: Value, _ more: MQL = "") -> [MQL] {
            ["{\(field): {\(comparison.mongoOperator): \(value)\(more)}}"]
        }
        switch match {
        case .bool(let truth): return among(["\(Value.bool(truth))"])
        case .numbers(let numbers):
            return among(
                numbers.flatMap { number -> [MQL] in
                    if let whole = number.wholeNumber, whole.magnitude <= 1 << 53 { return ["\(whole)"] }
                    return ["\(Self.double(number))", "\(Wrapper.decimal.wrap(.string(number.json)))"]
                })
        case .number(let comparison, let number):
            if let whole = number.wholeNumber { return comparing(comparison, .integer(whole)) }
            return comparing(comparison, Self.double(number), ", '$type': ['int', 'long', 'double']")
                + comparing(comparison, Wrapper.decimal.wrap(.string(number.json)), ", '$type': 'decimal'")
        case .times(let instants): return among(instants.map { "\($0.wrapped)" })
        case .time(let comparison, let instant): return comparing(comparison, instant.wrapped)
        case .identifiers(let ids): return among(ids.map { "{'$oid': \($0)}" })
        case .identifier(let comparison, let id): return comparing(comparison, Wrapper.objectID.wrap(Value(id)))
        case .texts(let texts): return among(texts.map { "\($0)" })
        case .uuids(let uuids):
            guard let starts = Match.prefixes(ofUUIDs: uuids) else {
                // Those in one case are found by an index, and the few in both cases by a pattern.
                let mixed: MQL = "{\(field): \(pattern("^(?=.*[a-f])(?=.*[A-F])[-0-9a-fA-F]{36}\\z"))}"
                let isListed: MQL =
                    "{'$cond': [{'$eq': [{'$type': \("$" + field)}, 'string']}, {'$in': [{'$toLower': \("$" + field)}, [\(uuids.map { "\($0)" })]]}, true]}"
                return among(uuids.flatMap { ["\($0)", "\($0.uppercased())"] }) + [
                    "{'$and': [\(mixed), {'$expr': \(isListed)}]}"
                ]
            }
            return [
                "{'$and': [\(among(starts.map { pattern("^" + $0) }) + among(uuids.map { pattern("^\($0)\\z", "i") }))]}"
            ]
        case .composed(let texts):
            let starts = Set(texts.map(\.prefix)).sorted()
            return among((starts.count > 100 ? [""] : starts).map { pattern("^\(escaped($0))[ -~]*[^ -~]") })
        case .prefix(let prefix): return among([pattern("^" + escaped(prefix))])
        case .containing(let part): return among([pattern(escaped(part) + "|[^ -~]", "i")])
        case .numeric: return comparing(.greaterOrEqual, Value("-"), ", '$lt': ':'")
        case .notEmpty: return comparing(.greater, Value(""))
        case .range(let start, let end):
            return comparing(.greaterOrEqual, Value(start ?? ""), end.map { ", '$lt': \($0)" } ?? "")
        case .noDate: return among([pattern("^(?!\(Match.datePattern.dropFirst())\\z)")])
        case .lowercased(let comparison, let bound):
            let test: MQL = "{\(comparison.mongoOperator): [{'$toLower': \("$" + field)}, {'$literal': \(bound)}]}"
            return among([pattern("^[--9]|[^ -~]")]) + [
                "{'$expr': {'$cond': [{'$eq': [{'$type': \("$" + field)}, 'string']}, \(test), false]}}"
            ]
        }
    }

    private static func double(_ number: Value) -> Value {
        .number(Bytes((Double(number.json.string) ?? 0).description))
    }

    // MARK: Expressions

    private func expression(_ filter: Filter) -> MQL {
        switch filter {
        case .constant(let truth): return "\(Value.bool(truth))"
        case .kind(let path, let kinds): return isOne(of: kinds, at: path)
        case .all(let parts): return "{'$and': [\(parts.map(expression))]}"
        case .summable(let path):
            guard quickSums[path] == nil else { return "{'$literal': true}" }
            // A decimal has 34 digits, and one that is made of a double has 15.
            let value = "$" + path.joined(separator: ".")
            let isShort: MQL = """
                {'$let': {'vars': {'d': {'$toDecimal': \(value)}}, 'in': {'$and': [{'$eq': [{'$round': ['$$d', 9]}, '$$d']}, \
                {'$or': [{'$eq': [{'$type': \(value)}, 'decimal']}, {'$eq': [{'$toDouble': '$$d'}, \(value)]}]}]}}}
                """
            return """
                {'$cond': [{'$in': [{'$type': \(value)}, ['int', 'long', 'null', 'missing']]}, true, \
                {'$cond': [{'$and': [{'$gt': [\(value), -1e15]}, {'$lt': [\(value), 1e15]}]}, \(isShort), false]}]}
                """
        // What is decided goes by kinds alone.
        case .field, .exists, .not, .any: return "false"
        }
    }

    /// In an expression, values of different types have an order, with NaN before all other numbers.
    private func isOne(of kinds: Kinds, at path: [String]) -> MQL {
        let value = "$" + path.joined(separator: ".")
        var tests: [MQL] = []
        if kinds.contains(.number) {
            tests.append(
                "{'$and': [{'$gt': [\(value), \(Self.minusInfinity)]}, {'$lt': [\(value), \(Self.infinity)]}]}")
        }
        if kinds.contains(.null) { tests.append(Self.isNull(value)) }
        let types = Self.typeNames.filter { kinds.subtracting([.number, .time]).contains($0.kind) }.flatMap(\.names)
        if !types.isEmpty { tests.append("{'$in': [{'$type': \(value)}, [\(types.map { "\($0)" })]]}") }
        if kinds.contains(.time) {
            tests.append("{'$and': [{'$gte': [\(value), \(Self.firstTime)]}, {'$lte': [\(value), \(Self.lastTime)]}]}")
        }
        return tests.count == 1 ? tests[0] : "{'$or': [\(tests)]}"
    }

    /// Or missing. `$type` would say so too, but the server's faster engine does not have that.
    static func isNull(_ field: String) -> MQL { "{'$eq': [[\(field)], [null]]}" }

    private func groupStages(_ grouping: Selection.Grouping) -> [MQL] {
        let totals = grouping.totals
        let (keys, items) = (
            totals.keys.map { "$" + $0.joined(separator: ".") },
            totals.items.map { "$" + $0.path.joined(separator: ".") }
        )
        let isGuarded = grouping.decided.truth != true
        var id: [MQL] = keys.enumerated().map { "\("k\($0)"): \($1)" }
        if totals.needsSpelling {
            id += keys.enumerated().map {
                "\("s\($0)"): [{'$type': \($1)}, {'$cond': [{'$isNumber': \($1)}, {'$toString': \($1)}, 0]}]"
            }
        }
        // As a key, the test is worked out only once for a document.
        if isGuarded { id.append("'decided': \(expression(grouping.decided))") }
        let results: [MQL] = zip(totals.items, items).enumerated().map { position, item in
            let (aggregate, value) = (item.0.aggregate, item.1)
            let (function, operand): (String, MQL) =
                switch aggregate {
                case .count: ("$sum", "{'$cond': [{'$eq': [{'$ifNull': [\(value), false]}, false]}, 0, 1]}")
                case .sum:
                    (
                        "$sum",
                        quickSums[item.0.path]?.term(for: value)
                            ?? "{'$cond': [{'$in': [{'$type': \(value)}, ['double', 'long']]}, {'$toDecimal': \(value)}, \(value)]}"
                    )
                default: ("$" + aggregate.rawValue, "\(value)")
                }
            return "\("t\(position)"): {\(function): \(operand)}"
        }
        let group: MQL = "{'$group': {\(["'_id': {\(id)}", "'all': {'$sum': 1}"] + results)}}"
        return [group] + (isGuarded ? ["{'$set': {'decided': {'$cond': ['$_id.decided', '$all', 0]}}}"] : [])
    }
}

extension Comparison {
    fileprivate var mongoOperator: String {
        self == .less ? "$lt" : self == .lessOrEqual ? "$lte" : self == .greater ? "$gt" : "$gte"
    }
}
