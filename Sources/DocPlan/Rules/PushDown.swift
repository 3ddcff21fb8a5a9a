import DocCore
import DocSource
import DocSyntax

/// The filters at the start, and a top-N sort or an aggregate after them, go to a database.
enum PushDown {
    static func rewrite(_ plan: Plan) -> Plan {
        guard case .scan(var scan) = plan.start, case .collection(let collection) = scan.target,
            collection.table.isQueried
        else { return plan }
        var pushed = Plan.Pushed()
        var isSorted = false
        for node in plan.nodes {
            guard node.stage.expressions.allSatisfy({ Dependencies(of: $0).isDisjoint(with: [.position, .chance]) })
            else { break }
            switch (node.operation, node.stage.kind) {
            case (_, .filter(let condition)):
                pushed.filters.append(condition)
                continue
            case (.sort(let sort), _) where sort.bounds.isEmpty:
                isSorted = true
                continue
            case _ where isSorted: break
            case (.sort(let sort), _): if plan.storedPath(sort.terms[0].expression) != nil { pushed.top = sort }
            case (_, .slice(.limit)), (_, .slice(.first)): pushed.slice = node.stage
            default:
                var search = TotalsSearch(plan: plan)
                guard search.take(node) else { break }
                (pushed.totals, pushed.totalledFields) = ((node.id, search.totals), search.fields)
            }
            break
        }
        scan.pushed = pushed
        return plan.replacing(start: .scan(scan))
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
        guard case .aggregate(let aggregation) = node.operation,
            aggregation.keys.allSatisfy({ add(key: $0.expression) })
        else { return false }
        switch aggregation.results {
        case .count: return true
        case .one(let aggregate, let value): return add(aggregate, of: value)
        case .pivot(let column, let aggregate, let value): return add(key: column) && add(aggregate, of: value)
        case .several(let calculation):
            return calculation.calls.allSatisfy { add($0.aggregate ?? .count, of: $0.arguments.first) }
        case .items:
            guard let folded = aggregation.totals else { return aggregation.held == .nothing }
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
