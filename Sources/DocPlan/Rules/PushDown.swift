import DocCore
import DocSource
import DocSyntax

extension Plan.Scan {
    /// The nodes at the start of a plan that a database is asked to help with. They all stay in the plan.
    package struct Pushed {
        package var filters: [Expression] = []
        /// A sort whose first rows alone are wanted.
        package var top: Plan.Node?
        /// A `limit` or `first` that follows the filters.
        package var slice: Stage?
        /// With the id of the node that takes the subtotals.
        package var totals: (node: Int, wanted: Totals)?
        /// The fields that the database may read in the engine's place.
        package var totalledFields: [Expression] = []
    }
}

extension Plan {
    /// The filters at the start, and a top-N sort or an aggregate after them, go to a database.
    package mutating func pushDown() {
        guard case .scan(var scan) = start, case .collection(let collection) = scan.target,
            collection.table is any QueriedTable
        else { return }
        var pushed = Scan.Pushed()
        var isSorted = false
        for node in nodes {
            guard node.stage.expressions.allSatisfy({ Dependencies(of: $0).isDisjoint(with: [.position, .chance]) })
            else { break }
            switch node.stage.kind {
            case .filter(let condition):
                pushed.filters.append(condition)
                continue
            case .sort where node.bounds.isEmpty:
                isSorted = true
                continue
            case _ where isSorted: break
            case .sort(let terms): if storedPath(terms[0].expression) != nil { pushed.top = node }
            case .slice(.limit), .slice(.first): pushed.slice = node.stage
            default:
                var search = TotalsSearch(plan: self)
                guard search.take(node) else { break }
                (pushed.totals, pushed.totalledFields) = ((node.id, search.totals), search.fields)
            }
            break
        }
        scan.pushed = pushed
        start = .scan(scan)
    }

    /// Nil unless it is a path of stored fields.
    package func storedPath(_ expression: Expression) -> [String]? {
        expression.fieldNames.flatMap { $0.isEmpty || $0.contains(where: setting.mayBeComputed) ? nil : $0 }
    }
}

/// Works out the subtotals from which a node can make its results. Each method gives false if there are none such.
private struct TotalsSearch {
    let plan: Plan
    private(set) var totals: Totals = Totals()
    private(set) var fields: [Expression] = []

    init(plan: Plan) {
        self.plan = plan
    }

    mutating func take(_ node: Plan.Node) -> Bool {
        if case .distinct(let key, .values) = node.stage.kind { return add(key: key) }
        guard case .aggregate(let aggregation, let keys) = node.stage.kind,
            keys.allSatisfy({ add(key: $0.expression) })
        else { return false }
        switch aggregation {
        case .count: return true
        case .one(let aggregate, let value): return add(aggregate, of: value)
        case .pivot(let column, let aggregate, let value): return add(key: column) && add(aggregate, of: value)
        case .several(let calculation):
            return calculation.calls.allSatisfy { add($0.aggregate ?? .count, of: $0.arguments.first) }
        case .items:
            guard let folded = node.totals else { return node.held == .nothing }
            return folded.allSatisfy { total in
                guard let names = total.path.fieldNames?.dropFirst(), !names.isEmpty else { return true }
                return total.aggregate != .count
                    && add(total.aggregate, of: .path(Array(names), at: total.path.span))
            }
        }
    }

    private mutating func add(key: Expression) -> Bool {
        if let path = plan.storedPath(key) {
            totals.keys.append(path)
            fields.append(key)
            return true
        }
        guard let read = Dependencies.fields(readBy: key), !read.contains(where: plan.setting.mayBeComputed) else {
            return false
        }
        totals.keys += read.sorted().map { [$0] }
        totals.needsSpelling = true
        return true
    }

    private mutating func add(_ aggregate: Aggregate, of operand: Expression?) -> Bool {
        guard let operand else { return true }
        if aggregate == .countDistinct { return add(key: operand) }
        guard let path = plan.storedPath(operand), [.count, .sum, .avg, .min, .max].contains(aggregate) else {
            return false
        }
        let items = (aggregate == .avg ? [.sum, .count] : [aggregate]).map { Totals.Item($0, of: path) }
        totals.items += items.filter { !totals.items.contains($0) }
        fields.append(operand)
        return true
    }
}
