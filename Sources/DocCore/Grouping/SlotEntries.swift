import CDocScan

/// Makes a `GroupEntry` where every key and operand is a plain field, as most are.
struct SlotEntries {
    private static var longestKey: Int { 64 }

    private let keys: UnsafeBufferPointer<Int>
    private let operands: UnsafeBufferPointer<Int>
    /// With room for what is written past the end.
    let largestSize: Int

    init(keys: UnsafeBufferPointer<Int>, operands: UnsafeBufferPointer<Int>) {
        self.keys = keys
        self.operands = operands
        largestSize = GroupEntry.offset(ofOperand: operands.count) + keys.count * (Self.longestKey + 1) + 32
    }

    /// Returns the entry's size; nil unless each key is its own text and each operand a short number.
    @inline(__always)
    func write(_ slots: Slots, at entry: UnsafeMutablePointer<UInt8>) -> Int? {
        let (raw, keyStart) = (UnsafeMutableRawPointer(entry), GroupEntry.offset(ofOperand: operands.count))
        var end = keyStart
        for slot in keys {
            guard let token = slots.token(slot), token.count <= Self.longestKey, KeyText.isOwnKey(token) else {
                return nil
            }
            dsh_copy_loosely(entry + end, token.start, token.count)
            end &+= token.count &+ 1
            entry[end &- 1] = .comma
        }
        for index in 0..<operands.count {
            guard let short = slots.token(operands[index]).flatMap({ ShortDecimal($0) }) else { return nil }
            let operand = GroupEntry.Operand(
                digits: short.digits, places: Int8(truncatingIfNeeded: short.places), form: .spelled)
            raw.storeBytes(of: operand, toByteOffset: GroupEntry.offset(ofOperand: index), as: GroupEntry.Operand.self)
        }
        raw.storeBytes(of: 0, toByteOffset: end, as: UInt16.self)
        let size = (end &+ 2 &+ 7) & ~7
        let header = GroupEntry.Header(
            size: UInt32(truncatingIfNeeded: size), keyStart: UInt32(truncatingIfNeeded: keyStart),
            keyCount: UInt32(truncatingIfNeeded: end &- keyStart))
        raw.storeBytes(of: header, as: GroupEntry.Header.self)
        return size
    }
}
