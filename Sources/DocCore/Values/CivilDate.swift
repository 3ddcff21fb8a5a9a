/// A day of the Gregorian calendar.
///
/// The sums count years from March, which puts the leap day last, and from 400 years before the year 0, so that they see
/// no negative number. Five months from March, and again from August, have 153 days.
package struct CivilDate {
    package let year: Int
    package let month: Int
    package let day: Int

    private static var daysBefore1970: Int { 865_565 }
    private static var daysIn400Years: Int { 146_097 }

    init(year: Int, month: Int, day: Int) {
        (self.year, self.month, self.day) = (year, month, day)
    }

    @inline(__always)
    init(daysSince1970 days: Int) {
        let (centuries, inCentury) = ((days + Self.daysBefore1970) * 4 + 3).flooredDivision(by: Self.daysIn400Years)
        let (years, rest) = UInt32(truncatingIfNeeded: inCentury | 3).quotientAndRemainder(dividingBy: 1461)
        let (months, inMonth) = (rest / 4 &* 5 &+ 2).quotientAndRemainder(dividingBy: 153)
        self.init(
            year: centuries &* 100 &+ Int(years) &- (months < 10 ? 400 : 399),
            month: Int(months < 10 ? months &+ 3 : months &- 9), day: Int(inMonth / 5 &+ 1))
    }

    /// Nil if there is no such day. The year is not negative.
    @inline(__always)
    var daysSince1970: Int? {
        guard month >= 1, month <= 12, day >= 1, day <= 28 || day <= monthLength else { return nil }
        let years = UInt(truncatingIfNeeded: year &+ (month > 2 ? 400 : 399))
        let months = UInt(truncatingIfNeeded: month > 2 ? month &- 3 : month &+ 9)
        let days = years &* 365 &+ years / 4 &- years / 100 &+ years / 400 &+ (months &* 153 &+ 2) / 5
        return Int(truncatingIfNeeded: days) &+ day &- 1 &- Self.daysBefore1970
    }

    var monthLength: Int {
        guard month == 2 else { return 30 &+ (month &+ month / 8) & 1 }
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28
    }
}
