/** An ISO time to the minute, such as "2027-01-04 09:15 UTC". */
export function timeText(time: string): string {
  return `${time.slice(0, 16).replace('T', ' ')} UTC`;
}
