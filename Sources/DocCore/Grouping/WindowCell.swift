/// A window function's operand for one row, and later its result.
struct WindowCell: BitwiseCopyable {
    enum Kind: UInt8, BitwiseCopyable {
        case null
        /// A short number. As an operand it is packed too, for its spelling.
        case short
        /// An operand that is only packed.
        case other
        /// Results that are packed among the operands, or among the other results. `digits` is their offset.
        case operand, result
    }

    var digits: Int = 0
    /// Of the packed operand, in its row's record. For a `result`, the number of the partition that has it.
    var offset: UInt32 = 0
    var places: Int8 = 0
    var kind: Kind = .null

    init(_ kind: Kind = .null, digits: Int = 0, places: Int = 0) {
        (self.kind, self.digits, self.places) = (kind, digits, Int8(truncatingIfNeeded: places))
    }

    var short: ShortDecimal { ShortDecimal(digits: digits, places: Int(places)) }
}

/// Works a function out for the cells of one group, without making a `Value` of each.
struct WindowCalculator: ~Copyable {
    struct Ranked: BitwiseCopyable {
        let key: Int
        let index: Int
    }

    /// The results that no cell can hold.
    final class Results {
        let values: ByteBuffer = ByteBuffer()
        fileprivate let packer: Packer = Packer()
    }

    /// The operands, which become the results.
    var cells: FlatArray<WindowCell> = FlatArray()
    /// For each, the result that stands for that operand.
    var selves: FlatArray<WindowCell> = FlatArray()
    let results: Results = Results()
    private let partition: UInt32
    /// The operands' digits with the same places; `missing` for null.
    private var numbers: FlatArray<Int> = FlatArray()
    private var queue: FlatArray<Ranked> = FlatArray()
    private static var missing: Int { .min }

    init(partition: Int) {
        self.partition = UInt32(partition)
    }

    func cell(for value: Value) -> WindowCell {
        if case .integer(let integer) = value { return WindowCell(.short, digits: integer) }
        var cell = WindowCell(.result, digits: results.values.count)
        cell.offset = partition
        results.packer.pack(value, to: results.values)
        return cell
    }

    /// False, with nothing done, for operands or a function that need the general way.
    mutating func apply(_ function: WindowFunction) throws -> Bool {
        let count = cells.count
        switch function {
        case .rowNumber: for index in 0..<count { cells[index] = WindowCell(.short, digits: index &+ 1) }
        case .shifted(_, let distance):
            for index in 0..<count {
                cells[index] = (0..<count).contains(index + distance) ? selves[index + distance] : WindowCell()
            }
        case .tile(let tiles):
            for index in 0..<count {
                cells[index] = WindowCell(.short, digits: WindowFunction.tile(of: index, among: count, in: tiles))
            }
        case .rank(_, let isDescending, let isDense, _):
            guard scale() != nil else { return false }
            rank(isDescending: isDescending, isDense: isDense)
        case .whole(let aggregator):
            guard try slide(aggregator.aggregate, width: count, from: count - 1) else { return false }
            for index in 0..<count { cells[index] = cells[count &- 1] }
        case .moving(let aggregator, let width): return try slide(aggregator.aggregate, width: width, from: 0)
        }
        return true
    }

    /// Fills `numbers`, and gives their places. Nil unless all are short, and so small that no sum can overflow.
    private mutating func scale() -> Int? {
        var places = 0
        for index in 0..<cells.count {
            guard cells[index].kind != .other else { return nil }
            places = max(places, Int(cells[index].places))
        }
        numbers.removeAll()
        let limit = Int.max / cells.count
        for index in 0..<cells.count {
            guard let digits = cells[index].short.digits(atPlaces: places), digits.magnitude < limit else { return nil }
            numbers.append(cells[index].kind == .null ? Self.missing : digits)
        }
        return places
    }

    /// The results before `first` are not needed.
    private mutating func slide(_ aggregate: Aggregate, width: Int, from first: Int) throws -> Bool {
        guard [.sum, .avg, .count, .min, .max].contains(aggregate), let places = scale() else { return false }
        var (sum, present, head) = (0, 0, 0)
        queue.removeAll()
        for index in 0..<cells.count {
            if index >= width, case let old = numbers[index &- width], old != Self.missing {
                (sum, present) = (sum &- old, present &- 1)
            }
            if case let new = numbers[index], new != Self.missing {
                (sum, present) = (sum &+ new, present &+ 1)
                // The queue has the numbers that may yet be the best, which of equal ones is the earliest.
                if aggregate == .min || aggregate == .max, case let key = aggregate == .min ? new : 0 &- new {
                    while queue.count > head, queue[queue.count &- 1].key > key { queue.removeLast() }
                    queue.append(Ranked(key: key, index: index))
                }
            }
            if head < queue.count, index &- queue[head].index >= width { head &+= 1 }
            guard index >= first else { continue }
            switch aggregate {
            case .count: cells[index] = WindowCell(.short, digits: present)
            case .sum: cells[index] = WindowCell(.short, digits: sum, places: places)
            case .avg:
                cells[index] =
                    present == 0
                    ? WindowCell() : cell(for: try Sum(units: Int128(sum), places: places).mean(of: present).value)
            default: cells[index] = head < queue.count ? selves[queue[head].index] : WindowCell()
            }
        }
        return true
    }

    /// Nulls come last in both directions, as in `sort`.
    private mutating func rank(isDescending: Bool, isDense: Bool) {
        queue.removeAll()
        for index in 0..<cells.count {
            let number = numbers[index]
            queue.append(Ranked(key: number == Self.missing ? .max : isDescending ? 0 &- number : number, index: index))
        }
        var order = UnsafeMutableBufferPointer(start: queue.start, count: queue.count)
        order.sort { $0.key < $1.key }
        var rank = 0
        for position in 0..<order.count {
            if position == 0 || order[position &- 1].key != order[position].key {
                rank = isDense ? rank &+ 1 : position &+ 1
            }
            cells[order[position].index] = WindowCell(.short, digits: rank)
        }
    }
}
