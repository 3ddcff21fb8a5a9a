extension RandomAccessCollection where Index == Int {
    /// How many elements pass a test, where those all come first.
    @inlinable package func countOfFirst(_ isBefore: (Element) -> Bool) -> Int {
        var (low, high) = (startIndex, endIndex)
        while low < high {
            let middle = (low + high) / 2
            if isBefore(self[middle]) { low = middle + 1 } else { high = middle }
        }
        return low - startIndex
    }
}
