import DocBase
import DocCore

/// Raised by two values that are tested for equality and whose kinds can never be equal. It stands only if no
/// value of either side is of a kind that could be.
struct KindDoubt {
    /// Of the left side and the right.
    let origins: [Origin?]
    let span: ScriptSpan

    func inquire(into samples: [Value]) throws -> Diagnostic? {
        // An index or a quick test may have kept the values that fit from being seen.
        for (origin, other) in zip(origins, samples.reversed().map { KindFamilies(of: $0) }) {
            if try origin?.containsValue(where: { !other.isDisjoint(with: KindFamilies(of: $0)) }) == true {
                return nil
            }
        }
        return Diagnostic(
            "\(samples[0].described) can never equal \(samples[1].described)", at: span, hint: Self.hint(for: samples))
    }

    private static func hint(for samples: [Value]) -> String {
        if let object = samples.first(where: { $0.unwrapped.isObject }) {
            let names = object.members?.map { Names.quoted($0.name.string) } ?? []
            return "compare one of the object's fields" + (names.isEmpty ? "" : ": " + names.listed("or", limit: 6))
        }
        return samples.contains { $0.string == "true" || $0.string == "false" }
            ? "a bool has no quotes and a string has them; on the command line, --argjson gives a bool"
            : "write the value as the data has it; number() makes 1 or 0 of a bool"
    }
}
