import DocCore

/// Raised when `x..name` finds nothing. It stands if none of the values that `x` may give has such a member.
struct DescendantDoubt {
    private static let candidateLimit: Int = 2000

    let name: String
    let origin: Origin?
    let span: ScriptSpan

    /// `samples` are searched where the origin is not known.
    func inquire(_ samples: [Value]) throws -> Diagnostic? {
        var names = ValueSet(.exact)
        let wanted = Bytes(name)
        func holdsName(_ value: Value) throws -> Bool {
            var found = false
            try value.forEachDescendant { member, _ in
                found = found || member == wanted
                if names.values.count < Self.candidateLimit { names.insert(.string(member)) }
            }
            return found
        }
        guard try !samples.contains(where: holdsName), try origin?.containsValue(where: holdsName) != true,
            !names.values.isEmpty
        else { return nil }
        let near = name.nearest(among: names.values.compactMap(\.string))
        return Diagnostic(
            "there is no field `\(name)` at any depth", at: span,
            hint: near.map { "did you mean `\($0)`?" } ?? "if it is meant to be absent, put ?? [] after the path")
    }
}
