import DocCore
import DocSyntax

/// A test of a stored field against values that are known before the scan is offered to the source.
enum UseIndex {
    static func rewrite(_ plan: Plan) -> Plan {
        guard let lookup = lookup(in: plan) else { return plan }
        switch plan.start {
        case .scan(var scan):
            scan.lookup = lookup
            return plan.replacing(start: .scan(scan))
        case .values where !lookup.path.isEmpty:
            var new = plan
            new.valueLookup = lookup
            return new
        default: return plan
        }
    }

    private static func lookup(in plan: Plan) -> Plan.Scan.Lookup? {
        for (comparison, left, right) in plan.leadingTests(from: 0) where comparison == .equal || comparison == .in {
            let (field, values) = comparison == .equal && Dependencies(of: left).isEmpty ? (right, left) : (left, right)
            guard let path = field.functionTraits.contains(.givesKey) ? [] : field.fieldNames, !field.isThis,
                path.first.map(plan.setting.mayBeComputed) != true, Dependencies(of: values).isEmpty
            else { continue }
            return Plan.Scan.Lookup(path: path, values: values, isList: comparison == .in)
        }
        return nil
    }
}
