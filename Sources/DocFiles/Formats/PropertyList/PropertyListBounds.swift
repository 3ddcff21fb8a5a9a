import DocCore

/// Checks a property list before the library reads it. The library copies a shared part for each use, and calls
/// itself for each level, so a small file could take all of the memory or the stack. It also makes some value of
/// any text that stands for a number or a date.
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

    static func checkedBytes(of source: SourceText, isBinary: Bool) throws -> Bytes {
        guard source.content.count <= byteLimit else { throw tooLarge(source.name) }
        let bytes = try source.content.bytes(source.located.start()..<source.content.count).copied()
        var bounds = PropertyListBounds(bytes: bytes, name: source.name)
        if isBinary {
            try bounds.checkObjects()
        } else {
            try bounds.checkTags(in: source.with(MemoryContent(bytes)).located)
        }
        return bounds.bytes
    }

    private static func tooLarge(_ name: String) -> Diagnostic {
        Diagnostic(
            "\(name) expands past the limit of \(byteLimit >> 20) MiB for a property list", cause: .malformedData)
    }

    private func fault(_ cause: String, at offset: Int) -> Diagnostic {
        Diagnostic("\(name), at byte \(offset.grouped): \(cause)", cause: .malformedData)
    }

    private func checkTags(in text: JSONText) throws {
        let (openers, closers) = ([Bytes("<array"), Bytes("<dict")], [Bytes("</array"), Bytes("</dict")])
        var (open, offset, count): ([Int], Int, Int) = ([], 0, 0)
        while let start = bytes.firstOffset(of: Bytes("<"), from: offset) {
            let rest = bytes.slice(start..<bytes.count)
            let ending = rest.hasPrefix(Bytes("<!--")) ? "-->" : rest.hasPrefix(Bytes("<![CDATA[")) ? "]]>" : ">"
            offset = bytes.firstOffset(of: Bytes(ending), from: start) ?? bytes.count
            if openers.contains(where: rest.hasPrefix), bytes[offset - 1] != .slash { open.append(start) }
            if closers.contains(where: rest.hasPrefix) { _ = open.popLast() }
            guard open.count < Limits.dataNesting else { throw text.diagnostic(Limits.tooDeep().message, at: start) }
            try checkScalar(at: start, tagEnd: offset, in: text)
            count += rest.dropFirst().first == .slash ? 0 : 1
            guard count <= Self.byteLimit / Self.valueSize else { throw Self.tooLarge(name) }
        }
        if let start = open.last { throw text.diagnostic("the file is cut off: this is never closed", at: start) }
    }

    private func checkScalar(at start: Int, tagEnd: Int, in text: JSONText) throws {
        guard tagEnd - start <= 8, case let tag = bytes.slice(start + 1..<tagEnd).string,
            ["integer", "real", "date"].contains(tag),
            let end = bytes.firstOffset(of: Bytes("<"), from: tagEnd)
        else { return }
        let content = bytes.slice(tagEnd + 1..<end).string.trimmed
        let isRight =
            switch tag {
            case "integer":
                Int(content)?.description == content || UInt64(content)?.description == content
                    || (content.hasPrefix("0x") && UInt64(content.dropFirst(2), radix: 16) != nil)
            case "real": Double(content) != nil
            default: content.utf8.count == 20 && content.hasSuffix("Z") && Instant(Value(content)) != nil
            }
        guard !isRight else { return }
        throw text.diagnostic(
            "\(Value(content).brief) is no plain \(tag)", at: tagEnd + 1,
            hint: tag == "date" ? "write it as 2024-01-31T12:00:00Z" : nil)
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
