import DocBase
import DocCore
import DocSyntax

/// Raised when a path with `*` or `..` finds nothing. It stands if one of its names is nowhere where it is looked for.
struct WildcardDoubt {
    private static let candidateLimit: Int = 2000

    let steps: ArraySlice<PathStep>
    let origin: Origin?

    /// `samples` are searched where the origin is not known.
    func inquire(_ samples: [Value]) throws -> Diagnostic? {
        for position in steps.indices {
            guard let step = steps[position].patternStep else { return nil }
            guard let name = step.name else { continue }
            let before = steps[..<position].compactMap(\.patternStep)
            var names = ValueSet(.exact)
            func holdsName(_ value: Value, under path: [PathPattern.Step]) throws -> Bool {
                guard try !PathPattern(path + before + [step]).reachesAnything(in: value) else { return true }
                func note(_ name: Bytes) {
                    if names.values.count < Self.candidateLimit { names.insert(.string(name)) }
                }
                try PathPattern(path + before).forEachMatch(in: value) { holder in
                    if step.isWildcard {
                        try holder.forEachDescendant { name, _ in note(name) }
                    } else {
                        holder.forEachLeaf { for member in $0.members ?? Members() { note(member.name) } }
                    }
                    return names.values.count < Self.candidateLimit
                }
                return false
            }
            let path = origin?.path.map { PathPattern.Step.field(Bytes($0)) } ?? []
            // An origin does not tell a list from its elements.
            let mayBeElements = path.isEmpty && before.first == .values
            guard try !samples.contains(where: { try holdsName($0, under: []) }),
                try origin?.provenance.contains({
                    try holdsName($0, under: path) || (mayBeElements && holdsName(.list([$0]), under: []))
                }) != true
            else { continue }
            guard !names.values.isEmpty else { return nil }
            let near = name.string.nearest(among: names.values.compactMap(\.string))
            return Diagnostic(
                step.isWildcard
                    ? "there is no field `\(name.string)` at any depth"
                    : "no value there has the field `\(name.string)`",
                at: steps[position].span,
                hint: near.map { "did you mean `\($0)`?" } ?? "if it is meant to be absent, put ?? [] after the path")
        }
        return nil
    }
}

extension Linter {
    /// The steps are read from values of that origin.
    func matchWatch(for steps: ArraySlice<PathStep>, from origin: Origin?, in scope: Scope) -> MatchWatch {
        guard !scope.expectsMissingFields, let wildcard = steps.first(where: \.isWildcard) else {
            return MatchWatch(nil, isWorker: isWorker)
        }
        let inquiry = WildcardDoubt(steps: steps, origin: origin).inquire
        return MatchWatch(doubt(at: wildcard.span, about: .field, inquiry: inquiry), isWorker: isWorker)
    }
}
