import DocBase
import DocCore

/// Checks a binary property list before the library reads it. The library copies a shared part for each use, and calls
/// itself for each level, so a small file could take all of the memory or the stack.
struct PropertyListBounds {
    private static let byteLimit: Int = 256 << 20
    /// About what the library holds for each value.
    private static let valueSize: Int = 128

    private let bytes: Bytes
    private let name: String
    private var offsetSize: Int = 0
    private var referenceSize: Int = 0
    private var tableStart: Int = 0
    /// By object, once it has been measured; nil while that is under way.
    private var measures: [Int: (size: Int, depth: Int)?] = [:]

    static func check(_ bytes: Bytes, name: String) throws {
        guard bytes.count <= byteLimit else { throw tooLarge(name) }
        var bounds = PropertyListBounds(bytes: bytes, name: name)
        try bounds.checkObjects()
    }

    private static func tooLarge(_ name: String) -> Diagnostic {
        Diagnostic(
            "\(name) expands past the limit of \(byteLimit >> 20) MiB for a property list", cause: .malformedData)
    }

    private func fault(_ cause: String, at offset: Int) -> Diagnostic {
        Diagnostic("\(name), at byte \(offset.grouped): \(cause)", cause: .malformedData)
    }

    /// Big-endian.
    private func number(at offset: Int, size: Int) throws -> Int {
        guard (1...8).contains(size), offset >= 0, offset <= bytes.count - size,
            case let number = bytes[offset..<offset + size].reduce(UInt64(0), { $0 << 8 | UInt64($1) }),
            number < 1 << 40
        else { throw fault("the property list is cut off or damaged", at: max(0, min(offset, bytes.count))) }
        return Int(number)
    }

    private mutating func checkObjects() throws {
        let trailer = bytes.count - 32
        (offsetSize, referenceSize) = (try number(at: trailer + 6, size: 1), try number(at: trailer + 7, size: 1))
        tableStart = try number(at: trailer + 24, size: 8)
        _ = try measure(number(at: trailer + 16, size: 8), level: 0)
    }

    private mutating func measure(_ object: Int, level: Int) throws -> (size: Int, depth: Int) {
        let start = try number(at: tableStart + object * offsetSize, size: offsetSize)
        guard level + (measures[object]??.depth ?? 0) < Limits.dataNesting else {
            throw fault(Limits.tooDeep().message, at: start)
        }
        if let known = measures[object] {
            guard let known else { throw fault("this list or dictionary holds itself", at: start) }
            return known
        }
        let marker = try number(at: start, size: 1)
        let (kind, isContainer) = (marker >> 4, marker >> 4 >= 0xA)
        var (count, position) = (marker & 0xF, start + 1)
        if count == 0xF, kind >= 4, kind != 8 {
            let size = 1 << (try number(at: position, size: 1) & 0xF)
            (count, position) = (try number(at: position + 1, size: size), position + 1 + size)
        }
        if kind == 5, bytes[min(position, bytes.count)..<min(position + count, bytes.count)].contains(0) {
            throw fault("this text holds the character U+0000", at: start)
        }
        var measure = (size: Self.valueSize + (isContainer ? 0 : count), depth: 0)
        measures[object] = .some(nil)
        for index in 0..<(isContainer ? count * (kind == 0xD ? 2 : 1) : 0) {
            let part = try self.measure(
                number(at: position + index * referenceSize, size: referenceSize), level: level + 1)
            measure = (measure.size + part.size, max(measure.depth, part.depth + 1))
            guard measure.size <= Self.byteLimit else { throw Self.tooLarge(name) }
        }
        measures[object] = measure
        return measure
    }
}
