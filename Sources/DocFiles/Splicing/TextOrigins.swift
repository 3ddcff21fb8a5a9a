import DocCore

/// Tells which list or object of an edited JSON text is which of the original, by the opening brackets that the edits
/// have left in place. That holds however alike two of them are, and whatever has changed inside.
struct TextOrigins {
    let old: Bytes
    let new: Bytes
    private let differences: [SplicedContent.Difference]

    init(of edited: SplicedContent) throws {
        old = try edited.original.bytes(0..<edited.original.count).copied()
        (new, differences) = (try edited.bytes(0..<edited.count).copied(), edited.differences)
    }

    /// The elements are parts of the two texts. Nil stands for one that is a scalar, or has been written anew.
    func sources(of elements: [Value], among earlier: [Value]) -> [Int?] {
        let positions = Dictionary(
            earlier.enumerated().compactMap { position, value in
                value.rawContainer.map { (old.offset(of: $0), position) }
            }
        ) { $1 }
        return elements.map { element in
            guard let offset = element.rawContainer.map(new.offset) else { return nil }
            guard let last = differences.prefix(differences.countOfFirst { $0.new.lowerBound <= offset }).last else {
                return positions[offset]
            }
            return last.new.contains(offset) ? nil : positions[last.old.upperBound + offset - last.new.upperBound]
        }
    }
}
