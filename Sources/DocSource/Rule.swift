/// A rewriting of plans that changes their cost and never their answer. They are applied in this order, by DocPlan.
/// A session's options name those in force, since a driver has to know of `pushDown`.
package enum Rule: CaseIterable, Sendable {
    case hashSubquery, indexRanges, orderJoins, holdSmallerSide, filterEarly, useIndex, countShortcut, keepTop,
        foldGroups, pruneFields, pushDown
}
