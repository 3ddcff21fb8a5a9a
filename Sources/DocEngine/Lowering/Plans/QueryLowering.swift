import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// Makes the query that a scan sends to a database, from the nodes that `pushDown` has picked.
final class QueryLowering {
    /// Works a condition's values out, for one run.
    private typealias Maker = () throws -> Condition

    private let lowering: NodeLowering
    private let pushed: Plan.Pushed
    private let collection: Dataset
    private let scope: Scope
    /// The fields that the database may read in the engine's place.
    private var fields: [Expression]

    /// Call once the plan's nodes are lowered, so that this shares their doubts.
    init?(of lowering: NodeLowering, in scope: Scope) {
        guard case .scan(let scan) = lowering.plan.start, let pushed = scan.pushed,
            case .collection(let collection) = scan.target
        else { return nil }
        self.lowering = lowering
        self.pushed = pushed
        self.collection = collection
        self.scope = scope.unscanned
        fields = pushed.totalledFields
    }

    private var compiler: Compiler { lowering.compiler }

    func attach(to supply: TableSource, notes: inout PlanLowering.StepNotes) throws {
        // The nodes have said what there is to say of these expressions.
        var unused = PlanLowering.StepNotes()
        supply.query = try PlanLowering(compiler).noting(for: nil, in: &unused, makeQuery)
        guard compiler.explains, let table = collection.table.queried else { return }
        let (requests, hasTotals) = try table.explain(supply.completeQuery(key: nil))
        notes[nil, default: []] += requests
        for node in lowering.plan.nodes where node.id <= pushed.totals?.node ?? -1 && hasTotals {
            let isFilter = node.id != pushed.totals?.node
            notes[node.id, default: []].append(
                isFilter ? "only for documents that the database has not totalled" : "merges the database's subtotals")
        }
    }

    private func makeQuery() throws -> () throws -> Query {
        let conditions = try pushed.filters.map(maker)
        let filters = try pushed.filters.map { try compiler.node($0, in: scope) }
        var query = Query()
        query.top = try top(filters: filters)
        query.totals = pushed.totals?.wanted
        query.expectedCount = try lowering.wantedCount(by: [pushed.slice].compactMap { $0 }, in: scope)
        var raiseDoubts = compiler.role == .main && !compiler.explains ? try doubtRaiser(filters: filters) : nil
        return {
            try raiseDoubts.take()?()
            query.condition = .all(try conditions.map { try $0() })
            return query
        }
    }

    private func top(filters: [Node]) throws -> Query.Top? {
        guard let sort = pushed.top, case let terms = sort.terms, let path = terms[0].expression.fieldNames,
            let count = try lowering.wantedCount(by: sort.bounds, in: scope),
            (1...NodeLowering.topLimit).contains(count)
        else { return nil }
        fields.append(terms[0].expression)
        let key = try compiler.node(terms[0].expression, in: scope)
        return Query.Top(path: path, isDescending: terms[0].isDescending, hasFurtherKeys: terms.count > 1, count: count)
        {
            let row = Row($0)
            return try filters.allSatisfy { try $0.evaluate(row).isTrue } ? key.evaluate(row).kept() : nil
        }
    }

    /// Documents that stay in the database raise no doubts. So a few go through the filters whatever they hold, and
    /// each field is taken to be missing, which is looked into afterwards.
    private func doubtRaiser(filters: [Node]) throws -> () throws -> Void {
        let (paths, table) = (
            try fields.map { try compiler.node($0, in: scope) }, collection.table.queried
        )
        var sample = Query(only: Dependencies.union(of: pushed.filters.map(Dependencies.fields(readBy:)))?.sorted())
        sample.expectedCount = 8
        let local = zip(filters, pushed.filters).prefix { lowering.plan.setting.lookups(in: $1).isEmpty }.map(\.0)
        return {
            for path in paths { _ = try path.evaluate(Row(.object(Members()))) }
            var remaining = local.isEmpty || paths.isEmpty ? 0 : sample.expectedCount ?? 0
            guard remaining > 0 else { return }
            try table?.run(sample, fields: []) { row in
                do {
                    for filter in local { if try !filter.evaluate(row).isTrue { break } }
                } catch let error as Diagnostic where error.kind != .cancelled && error.cause != .database {}
                remaining -= 1
                return remaining > 0
            }
        }
    }

    // MARK: Conditions

    private func maker(of test: Expression) throws -> Maker {
        switch test.kind {
        case .and(let operands):
            let parts = try operands.map(maker)
            return { .all(try parts.map { try $0() }) }
        case .or(let operands):
            let parts = try operands.map(maker)
            return { .any(try parts.map { try $0() }) }
        case .not(let operand):
            let inner = try maker(of: operand)
            return { .not(try inner()) }
        case .comparison(let comparison, let left, let right):
            return try maker(comparison, of: left, with: right)
                ?? comparison.mirrored.flatMap { try maker($0, of: right, with: left) } ?? {
                    .unknown
                }
        default:
            guard let path = lowering.plan.storedPath(test) else { return { .unknown } }
            fields.append(test)
            return { .field(path, .truth) }
        }
    }

    /// Nil unless a stored field is compared with what is the same for all the documents.
    private func maker(_ comparison: Comparison, of side: Expression, with other: Expression)
        throws -> Maker?
    {
        let takesYear = if case .call(let function, _) = side.kind { function.name == "year" } else { false }
        let field = takesYear && side.arguments.count == 1 ? side.arguments[0] : side
        guard let path = lowering.plan.storedPath(field), Dependencies(of: other).isSubset(of: [.outer, .parameter]),
            !compiler.explains || !other.containsDescendant(where: \.isPipeline)
        else { return nil }
        fields.append(field)
        let node = try compiler.node(other, in: scope)
        return {
            let value: Value
            do { value = try node.evaluate(.none).kept() } catch let error as Diagnostic
                where error.kind != .cancelled && error.cause != .database
            {
                // The filter gives this error, if a document comes that far.
                return .unknown
            }
            return takesYear ? Condition(comparison, yearOf: path, value) : Condition(comparison, path, value)
        }
    }
}

extension Condition {
    fileprivate init(_ comparison: Comparison, _ path: [String], _ value: Value) {
        switch comparison {
        case .equal: self = value.isList ? .unknown : .field(path, .among([value]))
        case .in: self = value.elements.map { .field(path, .among($0)) } ?? .unknown
        case .notEqual: self = .not(Condition(.equal, path, value))
        case .notIn: self = .not(Condition(.in, path, value))
        case .less, .lessOrEqual, .greater, .greaterOrEqual: self = .field(path, .order(comparison, value))
        case .contains, .startswith, .endswith, .resembles: self = .field(path, .text(comparison, value))
        case .matches: self = .unknown
        }
    }

    /// A date's year goes by the offset that it is written in, and so may begin up to a day apart from UTC's.
    fileprivate init(_ comparison: Comparison, yearOf path: [String], _ value: Value) {
        guard let year = value.wholeNumber, (2...9997).contains(year) else {
            self = .unknown
            return
        }
        func from(_ year: Int) -> Condition {
            Condition(.greaterOrEqual, path, Value((year - 1).padded(to: 4) + "-12-30"))
        }
        func through(_ year: Int) -> Condition { Condition(.less, path, Value((year + 1).padded(to: 4) + "-01-03")) }
        switch comparison {
        case .equal: self = .atLeast(.all([from(year), through(year)]))
        case .less, .lessOrEqual: self = .atLeast(through(comparison == .less ? year - 1 : year))
        case .greater, .greaterOrEqual: self = .atLeast(from(comparison == .greater ? year + 1 : year))
        default: self = .unknown
        }
    }
}

extension Expression {
    fileprivate var isPipeline: Bool { if case .pipeline = kind { true } else { false } }
}

extension Plan {
    /// With the id of the node that takes them; nil unless the scan may give subtotals.
    var subtotals: (node: Int, wanted: Totals)? { if case .scan(let scan) = start { scan.pushed?.totals } else { nil } }
}
