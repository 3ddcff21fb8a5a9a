/// One aggregate of one group, as it lies in the group's record: a header, and some sums of 128 bits. It takes short
/// numbers only. Anything else goes to the group's `Accumulator`, which is made when it is first needed.
struct Tally {
    struct Header {
        var count: Int
        /// The position of the accumulator plus one, or 0.
        var extra: UInt32
        /// Of the sum of the first operand, and of the second.
        var places: Int8
        var otherPlaces: Int8
        /// The best number so far keeps the places that it is written with.
        var isSpelled: Bool
    }

    /// Squares of digits below this cannot add up past 128 bits.
    private static var momentLimit: Int { 1 << 40 }

    let header: UnsafeMutablePointer<Header>

    @inline(__always)
    init(at state: UnsafeMutableRawPointer) {
        header = state.assumingMemoryBound(to: Header.self)
    }

    /// Σx, Σx², Σy, Σy², Σxy, as far as the aggregate has them. `min` and `max` keep the best digits in the first.
    @inline(__always) var sums: UnsafeMutablePointer<Int128> {
        (UnsafeMutableRawPointer(header) + 16).assumingMemoryBound(to: Int128.self)
    }

    static func sumCount(of aggregate: Aggregate) -> Int {
        switch aggregate {
        case .count, .countDistinct, .first, .last, .list: 0
        case .sum, .avg, .min, .max, .median, .percentile: 1
        case .stddev, .variance: 2
        case .corr: 5
        }
    }

    // MARK: Each of these gives false, and adds nothing, for a number that does not fit.

    @inline(__always)
    func addToSum(_ short: ShortDecimal) -> Bool {
        guard short.places <= header.pointee.places || refine(to: short.places, 0, sumCount: 1),
            let digits = short.digits(atPlaces: Int(header.pointee.places))
        else { return false }
        sums[0] &+= Int128(digits)
        header.pointee.count &+= 1
        return true
    }

    @inline(__always)
    func addToMoments(_ short: ShortDecimal, _ other: ShortDecimal?) -> Bool {
        let otherPlaces = other?.places ?? 0
        guard
            (short.places <= header.pointee.places && otherPlaces <= header.pointee.otherPlaces)
                || refine(to: short.places, otherPlaces, sumCount: other == nil ? 2 : 5),
            let x = short.digits(atPlaces: Int(header.pointee.places)), x.magnitude < Self.momentLimit
        else { return false }
        if let other {
            guard let y = other.digits(atPlaces: Int(header.pointee.otherPlaces)), y.magnitude < Self.momentLimit else {
                return false
            }
            sums[2] &+= Int128(y)
            sums[3] &+= Int128(y) &* Int128(y)
            sums[4] &+= Int128(x) &* Int128(y)
        }
        sums[0] &+= Int128(x)
        sums[1] &+= Int128(x) &* Int128(x)
        header.pointee.count &+= 1
        return true
    }

    private static func placesOfSums(_ places: Int, _ other: Int) -> [Int] {
        [places, places * 2, other, other * 2, places + other]
    }

    /// Gives the sums more places, if that leaves room for all that may follow.
    @inline(never)
    private func refine(to wanted: Int, _ otherWanted: Int, sumCount: Int) -> Bool {
        let (own, other) = (Int(header.pointee.places), Int(header.pointee.otherPlaces))
        let (finer, otherFiner) = (max(own, wanted), max(other, otherWanted))
        if header.pointee.count > 0 {
            let scaled = Self.placesOfSums(finer - own, otherFiner - other).prefix(sumCount).enumerated().map {
                sums[$0].multipliedReportingOverflow(by: Int128(UInt128.powerOfTen($1)))
            }
            guard scaled.allSatisfy({ !$0.overflow && $0.partialValue.magnitude < 1 << 120 }) else { return false }
            for index in 0..<sumCount { sums[index] = scaled[index].partialValue }
        }
        (header.pointee.places, header.pointee.otherPlaces) = (Int8(finer), Int8(otherFiner))
        return true
    }

    /// `sign` is -1 for `min`, and 1 for `max`.
    @inline(__always)
    func offer(_ short: ShortDecimal, isSpelled: Bool, sign: Int) {
        guard header.pointee.count == 0 || short.compare(to: first) &* sign > 0 else { return }
        sums[0] = Int128(short.digits)
        (header.pointee.count, header.pointee.places, header.pointee.isSpelled) = (
            1, Int8(truncatingIfNeeded: short.places), isSpelled
        )
    }

    /// Whether a number is as good as the best so far, and is spelled otherwise.
    func isTied(with short: ShortDecimal, isSpelled: Bool) -> Bool {
        header.pointee.count > 0 && (short.places != first.places || isSpelled != header.pointee.isSpelled)
            && short.compare(to: first) == 0
    }

    // MARK: Results

    /// The first sum, which has to fit.
    @inline(__always)
    var first: ShortDecimal {
        ShortDecimal(digits: Int(truncatingIfNeeded: sums[0]), places: Int(header.pointee.places))
    }

    func accumulator(of aggregate: Aggregate) -> Accumulator {
        let places = Self.placesOfSums(Int(header.pointee.places), Int(header.pointee.otherPlaces))
        return Accumulator(
            aggregate, count: header.pointee.count,
            sums: (0..<Self.sumCount(of: aggregate)).map { Sum(units: sums[$0], places: places[$0]) })
    }
}

extension ShortDecimal {
    /// As a stored number with these places reads.
    var spelled: Value {
        let text = ByteBuffer()
        text.append(spelling: self)
        return .number(text.bytes())
    }
}
