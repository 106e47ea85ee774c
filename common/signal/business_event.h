/* The events that phones and dispatch systems report; see docs/phones.md. They are stored and
 * streamed as a vehicle's own events are. Every field is text, and numbers are decimal. */
#pragma once

#define EVENT_DUTY_ON "duty_on"                 /* driver */
#define EVENT_DUTY_OFF "duty_off"               /* [driver] */
#define EVENT_ORDER_ACCEPTED "order_accepted"   /* order [driver] [lat lon: the customer's place] */
#define EVENT_ORDER_CANCELLED "order_cancelled" /* order [driver] */
#define EVENT_PICKUP "pickup"                   /* order [driver] [lat lon] */
#define EVENT_DROPOFF "dropoff"                 /* order [driver] [lat lon] */
#define EVENT_FARE "fare"                       /* order amount [currency] [tip] [driver] */
#define EVENT_SOFTWARE_VERSION "software_version" /* version */
