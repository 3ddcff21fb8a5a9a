import DocSyntax

/// A join on inequalities finds its matches in an ordered index, and does not try every pair.
enum IndexRanges {
    static func rewrite(_ plan: Plan) -> Plan {
        plan.replacingOperations { operation, _ in
            guard case .join(var join) = operation, join.lacksWrittenKeys else { return nil }
            join.ranges = join.residual.filter { $0.isMovable(in: plan.setting) }.compactMap(join.range)
            return .join(join)
        }
    }
}
